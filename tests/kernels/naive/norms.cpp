#include "naive_rows.h"

using namespace naive_rows;

namespace {

/// Without a bias, the row is not centred either.
template <class T>
void normalise(const Tensor<const T>& x, const Tensor<const T>& scale, const Tensor<const T>& bias,
               const Tensor<T>& y, int64_t axis, demo::Wide<T> epsilon,
               const Tensor<demo::Wide<T>>& means = {},
               const Tensor<demo::Wide<T>>& inverses = {}) {
  using Real = demo::Wide<T>;
  Dims axes;
  for (int i = normalize_axis(axis, x.rank()); i < x.rank(); ++i) axes.push_back(i);
  each_row(x, axes, [&](int64_t number, const std::vector<T>& row) {
    const auto length = std::ssize(row);
    Real mean = 0;
    for (int64_t i = 0; bias.present() && i < length; ++i) mean += row[i];
    mean /= static_cast<Real>(length);
    Real squares = 0;
    for (const T element : row) squares += (element - mean) * (element - mean);
    const Real deviation = std::sqrt(squares / static_cast<Real>(length) + epsilon);
    if (means.present()) means[number] = mean;
    if (inverses.present()) inverses[number] = 1 / deviation;
    for (int64_t i = 0; i < length; ++i) {
      const Real scaled = (row[i] - mean) / deviation * scale[i];
      y[number * length + i] = bias.present() ? scaled + bias[i] : scaled;
    }
  });
}

}  // namespace

OPFUZZ_DECLARE(naive, layer_norm, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, layer_norm, f64, f32, f16, bf16)
(auto x, auto scale, auto bias, auto y, auto attrs) {
  normalise(x, scale, bias, y, attrs.axis, attrs.epsilon);
};

OPFUZZ_DECLARE(naive, rms_norm, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, rms_norm, f64, f32, f16, bf16)(auto x, auto scale, auto y, auto attrs) {
  normalise(x, scale, {}, y, attrs.axis, attrs.epsilon);
};

OPFUZZ_DECLARE(naive, layer_norm_stats, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, layer_norm_stats, f64, f32, f16, bf16)
(auto x, auto scale, auto bias, auto y, auto mean, auto rstd, auto attrs) {
  normalise(x, scale, bias, y, attrs.axis, attrs.epsilon, mean, rstd);
};

OPFUZZ_DECLARE(naive, rms_norm_stats, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, rms_norm_stats, f64, f32, f16, bf16)(auto x, auto scale, auto y, auto rstd,
                                                        auto attrs) {
  normalise(x, scale, {}, y, attrs.axis, attrs.epsilon, {}, rstd);
};
