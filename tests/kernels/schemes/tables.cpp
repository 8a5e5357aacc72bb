// Softmax and activations, which need only one value for each of 256 levels.

#include <numbers>

#include "requantizers.h"

using namespace schemes;

namespace {

template <class Entry>
auto table_of(const Entry& entry) {
  std::array<decltype(entry(0)), 256> table;
  for (int i = 0; i < 256; ++i) table[i] = entry(i);
  return table;
}

/// `exponentials` go by the distance from a line's top. `divider(sum)` turns one into a level.
void softmax(auto x, auto y, int64_t axis, const auto& exponentials, const auto& term,
             const auto& divider) {
  for_each_line(x, y, axis, [&](auto in, auto out) {
    auto top = in(0);
    for (int64_t i = 0; i < in.size(); ++i) top = std::max(top, in(i));
    decltype(term(exponentials[0])) sum = 0;
    for (int64_t i = 0; i < in.size(); ++i) sum += term(exponentials[top - in(i)]);
    const auto level_of = divider(sum);
    for (int64_t i = 0; i < in.size(); ++i)
      out(i) = saturated<typename decltype(y)::value_type>(level_of(exponentials[top - in(i)]));
  });
}

float activated(std::string_view function, float x, float alpha) {
  if (function == "sigmoid") return 1 / (1 + std::exp(-x));
  if (function == "tanh") return std::tanh(x);
  if (function == "relu") return std::max(x, 0.0F);
  if (function == "leaky_relu") return x < 0 ? alpha * x : x;
  if (function == "elu") return x < 0 ? alpha * std::expm1(x) : x;
  if (function == "silu") return x / (1 + std::exp(-x));
  if (function == "gelu") return x / 2 * std::erfc(-x / std::numbers::sqrt2_v<float>);
  if (function == "hardswish") return x * std::clamp(x + 3, 0.0F, 6.0F) / 6;
  return x / 2 * (1 + std::tanh(0.7978845608F * (x + 0.044715F * x * x * x)));
}

}  // namespace

OPFUZZ_TEST(float_table, qlinear_softmax, u8)(auto x, auto x_scale, auto, auto y_scale, auto y_zero,
                                              auto y, auto attrs) {
  softmax(
      x, y, attrs.axis,
      table_of([&](int distance) { return std::exp(static_cast<float>(-distance) * x_scale()); }),
      [](float exponential) { return exponential; },
      [&](float sum) {
        return [&, factor = 1 / (sum * y_scale())](float exponential) {
          return to_even(exponential * factor) + y_zero();
        };
      });
};

// As in QNNPACK, the entries are as large as lets a line's sum fit in 32 bits.
OPFUZZ_DECLARE(integer_table, qlinear_softmax, R"(
  numerics.requantize = "fixed_once"
  inputs = { y_scale.values = [0.00390625, 0.00390625], y_zero_point.values = [0, 0] }
)");
OPFUZZ_TEST(integer_table, qlinear_softmax, u8)(auto x, auto x_scale, auto, auto, auto, auto y,
                                                auto attrs) {
  const double one = std::min(UINT32_MAX / static_cast<double>(x.shape(attrs.axis)), 0x1p23 - 1);
  softmax(
      x, y, attrs.axis, table_of([&](int distance) {
        return to_even(std::floor(one) * std::exp(-distance * double{x_scale()}));
      }),
      [](int64_t exponential) { return exponential; },
      [](int64_t sum) {
        return [=](int64_t exponential) { return (exponential * 256 + sum / 2) / sum; };
      });
};

OPFUZZ_DECLARE(fixed_point, qlinear_softmax, kFixedSoftmax);
OPFUZZ_TEST(fixed_point, qlinear_softmax, i8)(auto x, auto x_scale, auto, auto, auto, auto y,
                                              auto attrs) {
  softmax(x, y, attrs.axis, table_of([&](int distance) { return fixed_exp(distance, x_scale()); }),
          SoftmaxSum::term, [](int64_t sum) {
            return [by = SoftmaxSum(sum)](int64_t exponential) {
              return shift_ties_away(high_product(exponential, by.reciprocal), by.shift) - 128;
            };
          });
};

OPFUZZ_DECLARE(table, qlinear_activation, "clamp = true");
OPFUZZ_TEST(table, qlinear_activation, i8)(auto x, auto x_scale, auto x_zero, auto y_scale,
                                           auto y_zero, auto y, auto attrs) {
  const auto table = table_of([&](int byte) {
    const float real = static_cast<float>(static_cast<i8>(byte) - x_zero()) * x_scale();
    const float value = activated(attrs.function, real, static_cast<float>(attrs.alpha));
    return clamped<i8>(to_even(value * (1 / y_scale())) + y_zero(), attrs);
  });
  for (int64_t i = 0; i < y.size(); ++i) y[i] = table[static_cast<u8>(x[i])];
};
