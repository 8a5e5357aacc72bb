#include "operator.h"

namespace xnnpack {
namespace {

#define XNNPACK_BINARY(op, name, least_multiplier)                                            \
  OPFUZZ_DECLARE(nd, op, XNNPACK_CLAMPS XNNPACK_MULTIPLIER(least_multiplier));                \
  OPFUZZ_TEST(nd, op, i8, u8)(auto a, auto a_scale, auto a_zero, auto b, auto b_scale,        \
                              auto b_zero, auto y_scale, auto y_zero, auto y, auto attrs) {   \
    run_binary(XNNPACK_BYTE_PAIR(y, name), a, b, y, a_zero(), a_scale(), b_zero(), b_scale(), \
               y_zero(), y_scale(), attrs.min, attrs.max);                                    \
  }

XNNPACK_BINARY(qlinear_add, add_nd, 0.0009765625);
XNNPACK_BINARY(qlinear_sub, subtract_nd, 0.0009765625);
XNNPACK_BINARY(qlinear_mul, multiply_nd, 1.52587890625e-5);

/// The rest of the arguments are the parameters that come first, such as a slope.
#define XNNPACK_ACTIVATION(function, variant, type, declaration, ...)                             \
  OPFUZZ_DECLARE(variant##_##function, qlinear_activation,                                        \
                 XNNPACK_ROWS "clamp = true\nin_place = true\nattributes.function = ['" #function \
                              "']\n" declaration);                                                \
  OPFUZZ_TEST(variant##_##function, qlinear_activation, type)(                                    \
      auto x, auto x_scale, auto x_zero, auto y_scale, auto y_zero, auto y, auto attrs) {         \
    run_rows(XNNPACK_PAIR(function##_nc_##variant), x, y, __VA_ARGS__ __VA_OPT__(, ) x_zero(),    \
             x_scale(), y_zero(), y_scale(), attrs.min, attrs.max);                               \
  }

/// Where a function's range is bounded, XNNPACK takes only the scale and zero point that fill it.
#define XNNPACK_RESULT(scale, zero_point)        \
  "inputs.y_scale.values = [" #scale ", " #scale \
  "]\n"                                          \
  "inputs.y_zero_point.values = [" #zero_point ", " #zero_point "]\n"

XNNPACK_ACTIVATION(sigmoid, qs8, i8, XNNPACK_RESULT(0.00390625, -128));
XNNPACK_ACTIVATION(sigmoid, qu8, u8, XNNPACK_RESULT(0.00390625, 0));
XNNPACK_ACTIVATION(tanh, qs8, i8, XNNPACK_RESULT(0.0078125, 0));
XNNPACK_ACTIVATION(tanh, qu8, u8, XNNPACK_RESULT(0.0078125, 128));
XNNPACK_ACTIVATION(elu, qs8, i8, "", attrs.alpha);
XNNPACK_ACTIVATION(leaky_relu, qu8, u8, XNNPACK_MULTIPLIER(0.00390625) "attributes.alpha.max = 1.0",
                   attrs.alpha);

// The input's zero point cancels, so XNNPACK does not ask for it.
OPFUZZ_DECLARE(nc, qlinear_softmax,
               XNNPACK_ROWS XNNPACK_RESULT(0.00390625, 0) "attributes.axis = [-1]");
OPFUZZ_TEST(nc, qlinear_softmax, u8)(auto x, auto x_scale, auto, auto y_scale, auto y_zero,
                                     auto y) {
  run_rows(XNNPACK_PAIR(softmax_nc_qu8), x, y, x_scale(), y_zero(), y_scale());
};

}  // namespace
}  // namespace xnnpack
