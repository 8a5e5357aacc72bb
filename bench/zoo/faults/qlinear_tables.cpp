// A fixed-point softmax, and an activation by table.

#include "zoo/fault.h"
#include "zoo/quantized/fixed_point.h"

namespace zoo {
namespace {

using enum Kind;
using namespace quantized;

// The sum has 12 integer bits. From 512 the last shift is 32 or more, which a register takes
// modulo 32, and at 8,192 the sum itself wraps.
Fault shift_32("qlinear_softmax_i8", "shift_reaches_32", table, 4 + 512);
Fault sum_wraps("qlinear_softmax_i8", "sum_wraps", table, 4 + 8193);
Fault byte_distance("qlinear_softmax_i8", "distance_in_i8", table, 6,
                    "ARM-software/CMSIS_5/pull/885");
Fault top_from_0("qlinear_softmax_i8", "maximum_starts_at_0", table, 5);
Fault early_cutoff("qlinear_softmax_i8", "drops_terms_below_a_step", table, 6);
Fault certainty("qlinear_softmax_i8", "one_wraps", table, 5);
Fault index_sign("qlinear_activation_i8", "index_sign", table, 5);
Fault last_entry("qlinear_activation_i8", "last_entry_unfilled", table, 5);
Fault stale_table("qlinear_activation_i8", "table_ignores_new_zero_point", table, 10);

void softmax(Args args) {
  const float scale = args.in(1)();
  std::array<int64_t, 256> exponentials{};
  for (int distance = 0; distance < 256; ++distance) {
    const int64_t value = fixed_exp(distance, scale);
    exponentials[distance] = early_cutoff && value < 1 << 22 ? 0 : value;
    if (byte_distance && distance > 128) exponentials[distance] = INT32_MAX;
  }
  const auto line = [&](const Tensor<const i8>& x, const Tensor<i8>& y) {
    int top = top_from_0 ? 0 : INT8_MIN;
    for (int64_t i = 0; i < x.size(); ++i) top = std::max<int>(top, x(i));
    uint64_t sum = 0;
    for (int64_t i = 0; i < x.size(); ++i) sum += SoftmaxSum::term(exponentials[top - x(i)]);
    const SoftmaxSum by(sum_wraps ? static_cast<uint32_t>(sum) : sum);
    for (int64_t i = 0; i < x.size(); ++i) {
      const int64_t steps = shift_ties_away(high_product(exponentials[top - x(i)], by.reciprocal),
                                            shift_32 ? by.shift % 32 : by.shift);
      y(i) = certainty ? static_cast<i8>(steps - 128) : saturated<i8>(steps - 128);
    }
  };
  for_each_line(args.in<i8>(0), args.out<i8>(), args.attrs<"qlinear_softmax">().axis, line);
}

void activation(Args args) {
  const auto x = args.in<i8>(0);
  const Tensor<i8> y = args.out<i8>();
  const float x_scale = args.in(1)();
  const float y_scale = args.in(3)();
  const int y_zero = args.in<i8>(4)();
  int64_t x_zero = args.in<i8>(2)();
  if (stale_table) {
    Memory& memory = args.memory();
    const std::vector key{x_scale, y_scale};
    if (memory.values != key) memory = {.ints = {x_zero}, .values = key};
    x_zero = memory.ints[0];
  }
  std::array<i8, 256> entries{};
  for (int level = INT8_MIN; level <= INT8_MAX - (last_entry ? 1 : 0); ++level) {
    const float value = std::tanh(static_cast<float>(level - x_zero) * x_scale);
    entries[level + 128] = saturated<i8>(whole(std::nearbyint(value / y_scale)) + y_zero);
  }
  for (int64_t i = 0; i < y.size(); ++i)
    y[i] = entries[index_sign ? static_cast<u8>(x[i]) : x[i] + 128];
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "qlinear_softmax", .run = softmax, .dtype = "i8", .declaration = kFixedSoftmax},
    {.op = "qlinear_activation",
     .run = activation,
     .dtype = "i8",
     .declaration = "attributes.function = ['tanh']\n"},
});

}  // namespace
}  // namespace zoo
