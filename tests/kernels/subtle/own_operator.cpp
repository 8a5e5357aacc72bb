// An operator that opfuzz does not know, with sums in f16.

#include <opfuzz/gtest.h>
#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(weighted_rms, "x[rows, n], weight[n] -> y[rows, 1]") {
  op.dimension("n").min = 1;
  op.formula(
      [](const Value& x, const Value& weight) { return sqrt(mean(square(x) * abs(weight), {1})); });
}

namespace {

using opfuzz::f16;

void weighted_rms(const opfuzz::Tensor<const f16>& x, const opfuzz::Tensor<const f16>& weight,
                  const opfuzz::Tensor<f16>& y, int64_t terms) {
  for (int64_t row = 0; row < x.shape(0); ++row) {
    f16 total = 0;
    for (int64_t i = 0; i < terms; ++i) total += x(row, i) * x(row, i) * std::fabs(weight(i));
    y(row, 0) = std::sqrt(total / static_cast<float>(x.shape(1)));
  }
}

constexpr const char* kNarrow = R"(numerics.accumulate = "f16")";

}  // namespace

OPFUZZ_DECLARE(correct, weighted_rms, kNarrow);
OPFUZZ_TEST(correct, weighted_rms, f16)(auto x, auto weight, auto y) {
  weighted_rms(x, weight, y, x.shape(1));
};

OPFUZZ_DECLARE(drops_last, weighted_rms, kNarrow);
OPFUZZ_TEST(drops_last, weighted_rms, f16)(auto x, auto weight, auto y) {
  weighted_rms(x, weight, y, x.shape(1) - (x.shape(1) >= 8192 ? 1 : 0));
};
