#include <opfuzz/gtest.h>
#include <opfuzz/operators/define.h>
#include <opfuzz/oracles/inspection.h>

#include <algorithm>
#include <cmath>

OPFUZZ_OPERATOR(any_peak, "x[batch..., n] -> index[batch...]: i64") {
  op.dimension("n").min = 1;
  op.check([](Inspection& it) {
    const std::vector<long double> row = it.input(0).values;
    if (std::ranges::any_of(row, [](auto x) { return std::isnan(x); })) return it.undefined();
    const auto index = static_cast<int64_t>(it.output(0).values[0]);
    const bool is_peak =
        index >= 0 && index < std::ssize(row) && row[index] == std::ranges::max(row);
    it.expect_zero("indices of no largest element", 0, is_peak ? 0 : 1);
  });
}

// It gives the last of equal elements, where argmax demands the first.
OPFUZZ_TEST(Tour, any_peak, f32)(auto x, auto index) {
  const int64_t n = x.shape(x.rank() - 1);
  for (int64_t row = 0; row < index.size(); ++row) {
    index[row] = 0;
    for (int64_t i = 1; i < n; ++i) {
      if (x[row * n + i] >= x[row * n + index[row]]) index[row] = i;
    }
  }
};
