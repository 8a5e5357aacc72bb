#include <opfuzz/gtest.h>

OPFUZZ_DECLARE(Tour, rms_norm_stats_backward, "attributes.axis = [-1]");
OPFUZZ_TEST(Tour, rms_norm_stats_backward, f32, bf16)
(auto x, auto scale, auto /*y*/, auto rstd, auto grad_y, auto grad_x, auto grad_scale) {
  const int64_t n = scale.size();
  std::vector<float> totals(n);
  for (int64_t row = 0; row < rstd.size(); ++row) {
    const auto normal = [&](int64_t i) { return x[row * n + i] * rstd[row]; };
    float slope = 0;
    for (int64_t i = 0; i < n; ++i) slope += grad_y[row * n + i] * scale[i] * normal(i);
    for (int64_t i = 0; i < n; ++i) {
      const float g = grad_y[row * n + i];
      grad_x[row * n + i] = rstd[row] * (g * scale[i] - normal(i) * slope / n);
      totals[i] += g * normal(i);
    }
  }
  for (int64_t i = 0; i < n; ++i) grad_scale[i] = totals[i];
};
