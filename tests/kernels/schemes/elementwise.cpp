// Sums, products and conversions of single levels.

#include "requantizers.h"

using namespace schemes;

namespace {

struct Term {
  int level;
  int zero_point;
  float scale;

  int centred() const { return level - zero_point; }
};
using Adder = int64_t (*)(Term a, Term b, float y_scale, int y_zero);

int64_t add_dequantized(Term a, Term b, float y_scale, int y_zero) {
  const float sum =
      static_cast<float>(a.centred()) * a.scale + static_cast<float>(b.centred()) * b.scale;
  return to_even(sum / y_scale) + y_zero;
}

/// All three zero points become one constant.
int64_t add_folded(Term a, Term b, float y_scale, int y_zero) {
  const float a_factor = a.scale / y_scale;
  const float b_factor = b.scale / y_scale;
  const auto weighted = [&](int a_level, int b_level) {
    return static_cast<float>(a_level) * a_factor + static_cast<float>(b_level) * b_factor;
  };
  return to_even(weighted(a.level, b.level) +
                 (static_cast<float>(y_zero) - weighted(a.zero_point, b.zero_point)));
}

/// As in XNNPACK.
int64_t add_with_shared_shift(Term a, Term b, float y_scale, int y_zero) {
  const SharedShift by(a.scale / y_scale, b.scale / y_scale, std::max(a.scale, b.scale) / y_scale);
  return shift_ties_up(a.centred() * by.a + b.centred() * by.b, by.shift) + y_zero;
}

/// As in TFLite: both go to a common scale with 20 fraction bits, and their sum to the result's.
int64_t add_on_common_scale(Term a, Term b, float y_scale, int y_zero) {
  const double common = 2.0 * std::max(a.scale, b.scale);
  const auto widened = [&](Term term) {
    return scaled_twice(term.centred() << 20, multiplier_of(term.scale / common));
  };
  const Multiplier by = multiplier_of(common * 0x1p-20 / y_scale);
  if (by.exponent > 0) decline("the result's multiplier must be below 1");
  return scaled_twice(static_cast<int32_t>(widened(a) + widened(b)), by) + y_zero;
}

const TableKernel<Adder> kAdders[] = {
    row("dequantized", add_dequantized),
    row("folded", add_folded),
    row("shared_shift", add_with_shared_shift, "fixed_once"),
    row("common_scale", add_on_common_scale, "fixed_twice"),
};
const TableKernel<Adder> kSubtracters[] = {kAdders[1], kAdders[3]};

}  // namespace

OPFUZZ_TEST_TABLE(add, qlinear_add, kAdders, i8)(auto& adder, auto a, auto a_scale, auto a_zero,
                                                 auto b, auto b_scale, auto b_zero, auto y_scale,
                                                 auto y_zero, auto y, auto attrs) {
  combine(a, b, y, [&](int left, int right) {
    return clamped<i8>(adder.function({left, a_zero(), a_scale()}, {right, b_zero(), b_scale()},
                                      y_scale(), y_zero()),
                       attrs);
  });
};

OPFUZZ_TEST_TABLE(sub, qlinear_sub, kSubtracters,
                  u8)(auto& adder, auto a, auto a_scale, auto a_zero, auto b, auto b_scale,
                      auto b_zero, auto y_scale, auto y_zero, auto y, auto attrs) {
  combine(a, b, y, [&](int left, int right) {
    return clamped<u8>(adder.function({left, a_zero(), a_scale()}, {-right, -b_zero(), b_scale()},
                                      y_scale(), y_zero()),
                       attrs);
  });
};

OPFUZZ_TEST_TABLE(mul, qlinear_mul, kCommonSchemes,
                  u8)(auto& scheme, auto a, auto a_scale, auto a_zero, auto b, auto b_scale,
                      auto b_zero, auto y_scale, auto y_zero, auto y, auto attrs) {
  combine(a, b, y, [&](int left, int right) {
    const int product = (left - a_zero()) * (right - b_zero());
    return clamped<u8>(scheme.function(product, {a_scale(), b_scale(), y_scale()}, y_zero()),
                       attrs);
  });
};

OPFUZZ_TEST_TABLE(prelu, qlinear_prelu, kCommonSchemes,
                  i8)(auto& scheme, auto a, auto a_scale, auto a_zero, auto b, auto b_scale,
                      auto b_zero, auto y_scale, auto y_zero, auto y, auto attrs) {
  combine(a, b, y, [&](int level, int slope) {
    const int x = level - a_zero();
    const Scales scales{a_scale(), x < 0 ? b_scale() : 1, y_scale()};
    return clamped<i8>(scheme.function(x < 0 ? x * (slope - b_zero()) : x, scales, y_zero()),
                       attrs);
  });
};

OPFUZZ_TEST_TABLE(convert, requantize, kCommonSchemes, u8 - i8)(auto& scheme, auto x, auto x_scale,
                                                                auto x_zero, auto y_scale,
                                                                auto y_zero, auto y, auto attrs) {
  for (int64_t i = 0; i < y.size(); ++i)
    y[i] =
        clamped<i8>(scheme.function(x[i] - x_zero(), {x_scale(), 1, y_scale()}, y_zero()), attrs);
};
