#include "operator.h"

namespace xnnpack {
namespace {

OPFUZZ_DECLARE_ALL(R"(profile = "xnnpack")");

#define XNNPACK_UNARY(op, name)                           \
  OPFUZZ_DECLARE(nc, op, XNNPACK_ROWS "in_place = true"); \
  OPFUZZ_TEST(nc, op, f32)(auto x, auto y) { run_rows(XNNPACK_PAIR(name##_nc_f32), x, y); }

XNNPACK_UNARY(abs, abs);
XNNPACK_UNARY(neg, negate);
XNNPACK_UNARY(floor, floor);
XNNPACK_UNARY(ceil, ceiling);
XNNPACK_UNARY(round, bankers_rounding);
XNNPACK_UNARY(trunc, truncation);
XNNPACK_UNARY(sqrt, square_root);

OPFUZZ_DECLARE(nc, sigmoid, XNNPACK_ROWS XNNPACK_SIGMOID "in_place = true");
OPFUZZ_TEST(nc, sigmoid, f32)(auto x, auto y) { run_rows(XNNPACK_PAIR(sigmoid_nc_f32), x, y); };

OPFUZZ_DECLARE(nc, hardswish, XNNPACK_ROWS "in_place = true");
OPFUZZ_TEST(nc, hardswish, f32, f16)(auto x, auto y) {
  run_rows(XNNPACK_FLOAT_PAIR(y, hardswish_nc), x, y);
};

OPFUZZ_DECLARE(nc, elu, XNNPACK_ROWS "in_place = true");
OPFUZZ_TEST(nc, elu, f32)(auto x, auto y, auto attrs) {
  run_rows(XNNPACK_PAIR(elu_nc_f32), x, y, attrs.alpha);
};

OPFUZZ_DECLARE(nc, leaky_relu, XNNPACK_ROWS "in_place = true");
OPFUZZ_TEST(nc, leaky_relu, f32, f16)(auto x, auto y, auto attrs) {
  run_rows(XNNPACK_FLOAT_PAIR(y, leaky_relu_nc), x, y, attrs.alpha);
};

OPFUZZ_DECLARE(nc, prelu,
               XNNPACK_ROWS
               "min_rank = 1\ninputs.slope = { constant = true, rank = 1, layouts = 'dense' }");
OPFUZZ_TEST(nc, prelu, f32, f16)(auto x, auto slope, auto y) {
  if (slope.size() != x.shape(-1)) opfuzz::decline("each channel has a slope");
  run_rows(XNNPACK_FLOAT_PAIR(y, prelu_nc), x, y, slope.data());
};

OPFUZZ_DECLARE(nc, relu, XNNPACK_ROWS "in_place = true");
OPFUZZ_TEST(nc, relu, f32, f16)(auto x, auto y) {
  run_rows(XNNPACK_FLOAT_PAIR(y, clamp_nc), x, y, 0.0F, kNoMax);
};

OPFUZZ_DECLARE(nc, clip, XNNPACK_ROWS "in_place = true");
OPFUZZ_TEST(nc, clip, f32, f16, i8, u8)(auto x, auto y, auto attrs) {
  using T = typename decltype(y)::value_type;
  if constexpr (std::is_same_v<T, int8_t>) {
    run_rows(XNNPACK_PAIR(clamp_nc_s8), x, y, attrs.min, attrs.max);
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    run_rows(XNNPACK_PAIR(clamp_nc_u8), x, y, attrs.min, attrs.max);
  } else {
    run_rows(XNNPACK_FLOAT_PAIR(y, clamp_nc), x, y, attrs.min, attrs.max);
  }
};

OPFUZZ_DECLARE(nc, softmax, XNNPACK_ROWS "attributes.axis = [-1]");
OPFUZZ_TEST(nc, softmax, f32)(auto x, auto y) { run_rows(XNNPACK_PAIR(softmax_nc_f32), x, y); };

OPFUZZ_DECLARE(nc, cast, XNNPACK_ROWS);
OPFUZZ_TEST(nc, cast, f32 - f16)(auto x, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_f32_f16), x, y);
};
OPFUZZ_TEST(nc, cast, f16 - f32)(auto x, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_f16_f32), x, y);
};

auto only_element(auto parameter) {
  if (parameter.size() != 1) opfuzz::decline("there is one scale for the whole tensor");
  return parameter[0];
}

OPFUZZ_DECLARE(nc, quantize, XNNPACK_ROWS);
OPFUZZ_TEST(nc, quantize, f32 - i8)(auto x, auto scale, auto zero_point, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_f32_qs8), x, y, only_element(scale), only_element(zero_point),
           INT8_MIN, INT8_MAX);
};
OPFUZZ_TEST(nc, quantize, f32 - u8)(auto x, auto scale, auto zero_point, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_f32_qu8), x, y, only_element(scale), only_element(zero_point), 0,
           UINT8_MAX);
};

OPFUZZ_DECLARE(nc, dequantize, XNNPACK_ROWS);
OPFUZZ_TEST(nc, dequantize, i8 - f32)(auto x, auto scale, auto zero_point, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_qs8_f32), x, y, only_element(scale), only_element(zero_point));
};
OPFUZZ_TEST(nc, dequantize, u8 - f32)(auto x, auto scale, auto zero_point, auto y) {
  run_rows(XNNPACK_PAIR(convert_nc_qu8_f32), x, y, only_element(scale), only_element(zero_point));
};

OPFUZZ_DECLARE(nd, add, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, add, f32, f16)(auto a, auto b, auto y) {
  run_binary(XNNPACK_FLOAT_PAIR(y, add_nd), a, b, y, kNoMin, kNoMax);
};

OPFUZZ_DECLARE(nd, mul, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, mul, f32, f16)(auto a, auto b, auto y) {
  run_binary(XNNPACK_FLOAT_PAIR(y, multiply_nd), a, b, y, kNoMin, kNoMax);
};

OPFUZZ_DECLARE(nd, sub, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, sub, f32)(auto a, auto b, auto y) {
  run_binary(XNNPACK_PAIR(subtract_nd_f32), a, b, y, kNoMin, kNoMax);
};

OPFUZZ_DECLARE(nd, div, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, div, f32)(auto a, auto b, auto y) {
  run_binary(XNNPACK_PAIR(divide_nd_f32), a, b, y, kNoMin, kNoMax);
};

OPFUZZ_DECLARE(nd, maximum, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, maximum, f32)(auto a, auto b, auto y) {
  run_binary(XNNPACK_PAIR(maximum_nd_f32), a, b, y);
};

OPFUZZ_DECLARE(nd, minimum, XNNPACK_LIMITS);
OPFUZZ_TEST(nd, minimum, f32)(auto a, auto b, auto y) {
  run_binary(XNNPACK_PAIR(minimum_nd_f32), a, b, y);
};

}  // namespace
}  // namespace xnnpack
