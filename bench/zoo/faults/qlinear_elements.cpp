// Quantized sums, products and averages of single levels.

#include "zoo/fault.h"
#include "zoo/quantized/fixed_point.h"
#include "zoo/quantized/windows.h"

namespace zoo {
namespace {

using enum Kind;
using namespace quantized;

Fault short_factors("qlinear_add_i8", "multipliers_of_14_bits", requantization, 8);
Fault separate("qlinear_add_i8", "rounds_each_operand", requantization, 8);
Fault first_factor("qlinear_add_i8", "shift_suits_a_only", overflow, 8);
Fault swapped("qlinear_add_i8", "swap_leaves_zero_points", zero_point, 9);
Fault short_product("qlinear_mul_u8", "product_in_16_bits", overflow, 8);
Fault raw_padding("qlinear_avg_pool2d_u8", "pads_with_0", zero_point, 5,
                  "pytorch/pytorch/pull/28260");
Fault early_mean("qlinear_avg_pool2d_u8", "rounds_mean_first", requantization, 5,
                 "apache/tvm/pull/12577");
Fault short_sum("qlinear_mean_i8", "sum_in_16_bits", overflow, 4 + 129);
Fault negative_half("qlinear_mean_i8", "adds_half_to_negatives", requantization, 5);

/// An input's levels, scale and zero point, which are three operands in a row.
template <class T>
struct Input {
  Input(Args args, size_t first)
      : levels(args.in<T>(first)), scale(args.in(first + 1)()), zero(args.in<T>(first + 2)()) {}

  Tensor<const T> levels;
  float scale;
  int zero;
};

template <class T>
struct Output {
  Output(Args args, size_t first)
      : levels(args.out<T>()), scale(args.in(first)()), zero(args.in<T>(first + 1)()) {}

  T level_of(float steps) const { return saturated<T>(whole(std::nearbyint(steps)) + zero); }

  Tensor<T> levels;
  float scale;
  int zero;
};

void add(Args args) {
  Input<i8> a(args, 0);
  Input<i8> b(args, 3);
  const Output<i8> y(args, 6);
  // The kernel for one broadcast level takes that as its second operand.
  if (swapped && a.levels.size() == 1 && b.levels.size() > 1) std::swap(a.zero, b.zero);
  const float largest = first_factor ? a.scale : std::max(a.scale, b.scale);
  const SharedShift by(a.scale / y.scale, b.scale / y.scale, largest / y.scale,
                       short_factors ? 14 : 21);
  combine(a.levels, b.levels, y.levels, [&](int left, int right) {
    const int64_t first = (left - a.zero) * by.a;
    const int64_t second = (right - b.zero) * by.b;
    if (separate)
      return saturated<i8>(shift_ties_up(first, by.shift) + shift_ties_up(second, by.shift) +
                           y.zero);
    const int64_t sum = first_factor ? static_cast<int32_t>(first + second) : first + second;
    return saturated<i8>(shift_ties_up(sum, by.shift) + y.zero);
  });
}

void mul(Args args) {
  const Input<u8> a(args, 0);
  const Input<u8> b(args, 3);
  const Output<u8> y(args, 6);
  combine(a.levels, b.levels, y.levels, [&](int left, int right) {
    int product = (left - a.zero) * (right - b.zero);
    if (short_product) product = static_cast<int16_t>(product);
    return y.level_of(static_cast<float>(product) * (a.scale * b.scale / y.scale));
  });
}

void avg_pool2d(Args args) {
  const Input<u8> x(args, 0);
  const Output<u8> y(args, 3);
  const auto attrs = args.attrs<"qlinear_avg_pool2d">();
  for (const Index& i : y.levels.indices()) {
    const PoolWindow window(x.levels, attrs, i);
    int64_t sum = centred_sum(window.levels, x.zero);
    if (raw_padding) sum -= (window.count - window.levels.size()) * x.zero;
    const float mean = static_cast<float>(sum) / static_cast<float>(window.count);
    y.levels[i] = y.level_of((early_mean ? std::nearbyint(mean) : mean) * (x.scale / y.scale));
  }
}

void mean(Args args) {
  const Input<i8> x(args, 0);
  const Output<i8> y(args, 3);
  const Dims axes = args.attrs<"qlinear_mean">().axes;
  for (const Index& i : y.levels.indices()) {
    const auto levels = reduced_levels(x.levels, axes, i);
    int32_t sum = centred_sum(levels, x.zero);
    if (short_sum) sum = static_cast<int16_t>(sum);
    const float steps =
        static_cast<float>(sum) * (x.scale / (y.scale * static_cast<float>(levels.size())));
    y.levels[i] = y.level_of(negative_half && steps < 0 ? std::trunc(steps + 0.5F) : steps);
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "qlinear_add",
     .run = add,
     .dtype = "i8",
     .declaration = "numerics.requantize = 'fixed_once'\n"},
    {.op = "qlinear_mul", .run = mul, .dtype = "u8"},
    {.op = "qlinear_avg_pool2d", .run = avg_pool2d, .dtype = "u8"},
    {.op = "qlinear_mean", .run = mean, .dtype = "i8"},
});

}  // namespace
}  // namespace zoo
