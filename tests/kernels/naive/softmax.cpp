#include "naive_rows.h"

using namespace naive_rows;

OPFUZZ_DECLARE(naive, softmax, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, softmax, f64, f32, f16, bf16)(auto x, auto y, auto attrs) {
  demo::softmax(x, y, attrs.axis);
};

OPFUZZ_DECLARE(naive, log_softmax, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, log_softmax, f64, f32, f16, bf16)(auto x, auto y, auto attrs) {
  each_row(x, {attrs.axis}, [&](int64_t number, const auto& row) {
    const auto [peak, total] = peak_and_total(row);
    const auto result = y.line(attrs.axis, unravel(number, x.shape().with(attrs.axis, 1)));
    for (int64_t i = 0; i < result.size(); ++i) result(i) = row[i] - peak - std::log(total);
  });
};
