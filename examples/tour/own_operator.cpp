#include <opfuzz/gtest.h>
#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(add_rms_norm, "x[rows..., n], residual[rows..., n], scale[n] -> sum, y",
                (Real, epsilon, real({1e-5F, 1e-6F}, 1e-4F, 1e-2F))) {
  op.formula([](const Value& x, const Value& residual, const Value& scale, const auto& attrs) {
    const Value sum = x + residual;
    // The kernel may normalise the sum as it computed it, or as it stored it.
    const Value kept = stored_as(x.result_dtype(), sum);
    return std::array{sum, rms_normalized(kept, scale, {-1}, attrs.epsilon)};
  });
}

OPFUZZ_TEST(Tour, add_rms_norm, f32, f16)(auto x, auto residual, auto scale, auto sum, auto y,
                                          auto attrs) {
  const int64_t n = scale.size();
  for (int64_t row = 0; row < x.size(); row += n) {
    float squares = 0;
    for (int64_t i = row; i < row + n; ++i) {
      sum[i] = x[i] + residual[i];
      squares += sum[i] * sum[i];
    }
    const float factor = 1 / std::sqrt(squares / n + static_cast<float>(attrs.epsilon));
    for (int64_t i = 0; i < n; ++i) y[row + i] = sum[row + i] * factor * scale[i];
  }
};

// An operator can also have a plain reference and a fixed tolerance.
OPFUZZ_OPERATOR(softsign, "x[dims...] -> y[dims...]") {
  const auto softsign = [](Tensor<const double> x, Tensor<double> y) {
    for (int64_t i = 0; i < x.size(); ++i) y[i] = x[i] / (1 + std::fabs(x[i]));
  };
  op.reference(softsign, {.atol = 1e-7, .rtol = 1e-6});
}

OPFUZZ_TEST(Tour, softsign, f32)(auto x, auto y) {
  for (int64_t i = 0; i < x.size(); ++i) y[i] = x[i] / (1 + std::fabs(x[i]));
};
