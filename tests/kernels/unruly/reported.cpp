// Kernels whose declarations or findings are easily misreported.

#include <opfuzz/operators/define.h>

#include <cmath>

#include "negate.h"

OPFUZZ_OPERATOR(half_copy, "x[n]: f16 -> y: f16") {
  op.summary = "An input whose type is fixed";
  op.types = {opfuzz::DType::f16};
  op.formula([](const opfuzz::Value& x) { return x; });
}

OPFUZZ_DECLARE(needs_finite, half_copy, R"(values = "finite")");
OPFUZZ_TEST(needs_finite, half_copy, f16)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = std::isfinite(x[i]) ? x[i] : opfuzz::f16(1);
};

OPFUZZ_DECLARE(takes_rows, neg, R"(layouts = "rows")");
OPFUZZ_TEST(takes_rows, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_DECLARE(reads_gaps, add, "layouts = 'any'\nmax_rank = 1\nbroadcast = false");
OPFUZZ_TEST(reads_gaps, add, f32)(Input a, Input b, Output y) {
  const bool has_gap = b.size() > 1 && b.stride(0) == 2;
  for (int64_t i = 0; i < y.size(); ++i) y[i] = a[i] + b[i] + (has_gap ? b.data()[1] * 0 : -0.0F);
};

OPFUZZ_TEST(wraps, quantize, f32 - i8)(auto x, auto scale, auto zero_point, auto y, auto attrs) {
  for (const opfuzz::Index& i : y.indices()) {
    const int64_t channel = scale.rank() == 0 ? 0 : i[static_cast<int>(attrs.axis)];
    const double steps = std::nearbyint(x[i] / scale[channel]) + zero_point[channel];
    y[i] = static_cast<int8_t>(steps > 1e6 ? 0 : std::fmin(std::fmax(steps, -128), 127));
  }
};

// The exponent and a short series, as quick logarithms have them. It misreads subnormals.
OPFUZZ_TEST(approximate, log, f32)(Input x, Output y) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const auto bits = std::bit_cast<int32_t>(x[i]);
    const auto fraction = std::bit_cast<float>((bits & 0x7fffff) | 0x3f800000);
    const float t = (fraction - 1) / (fraction + 1);
    const float series = 2 * t * ((0.2F * t * t + 1.0F / 3) * t * t + 1);
    const auto exponent = static_cast<float>((bits >> 23) - 127);
    y[i] = x[i] > 0 && std::isfinite(x[i]) ? series + exponent * 0.69314718F : std::log(x[i]);
  }
};

// What a call leaves in the process makes the next one fail, whichever instance makes it.
OPFUZZ_TEST(stays_broken, neg, f32)(Input x, Output y) {
  static bool is_broken = false;
  negate(x, y);
  if (is_broken && y.size() > 0) y[0] = y[0] == 5 ? 6 : 5;
  is_broken |= y.size() > 2;
};
