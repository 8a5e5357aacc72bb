#include "naive_rows.h"

using namespace naive_rows;

namespace {

/// `Sign` is 1 for the largest and -1 for the smallest.
template <int Sign, class T>
void reduce_extreme(const Tensor<const T>& x, const Tensor<T>& y, const Dims& axes) {
  T none;
  if constexpr (std::is_integral_v<T>) {
    none = Sign > 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  } else {
    none = -Sign * INFINITY;
  }
  each_row(x, axes, [&](int64_t number, const std::vector<T>& row) {
    y[number] =
        row.empty() ? none : row[winner(row, [](T a, T b) { return Sign > 0 ? a > b : a < b; })];
  });
}

}  // namespace

OPFUZZ_DECLARE(naive, reduce_sum, kAnyStrides);
OPFUZZ_TEST(naive, reduce_sum, f64, f32, f16, bf16, i64, i32, i8, u8)(auto x, auto y, auto attrs) {
  demo::reduce_sum(x, y, attrs.axes);
};

OPFUZZ_DECLARE(naive, reduce_mean, kAnyStrides);
OPFUZZ_TEST(naive, reduce_mean, f64, f32, f16, bf16)(auto x, auto y, auto attrs) {
  each_row(x, attrs.axes, [&](int64_t number, const auto& row) {
    WideOf<decltype(y)> total = 0;
    for (const auto element : row) total += element;
    y[number] = total / static_cast<decltype(total)>(row.size());
  });
};

OPFUZZ_DECLARE(naive, reduce_max, kAnyStrides);
OPFUZZ_TEST(naive, reduce_max, f64, f32, f16, bf16, i64, i32, i8, u8)(auto x, auto y, auto attrs) {
  reduce_extreme<1>(x, y, attrs.axes);
};

OPFUZZ_DECLARE(naive, reduce_min, kAnyStrides);
OPFUZZ_TEST(naive, reduce_min, f64, f32, f16, bf16, i64, i32, i8, u8)(auto x, auto y, auto attrs) {
  reduce_extreme<-1>(x, y, attrs.axes);
};

OPFUZZ_DECLARE(naive, argmax, kAnyStrides);
OPFUZZ_TEST(naive, argmax, f64, f32, f16, bf16, i64, i32, i8, u8)(auto x, auto y, auto attrs) {
  each_row(x, {attrs.axis}, [&](int64_t number, const auto& row) {
    y[number] = static_cast<int64_t>(winner(row, std::greater<>()));
  });
};

OPFUZZ_DECLARE(naive, logsumexp, kAnyStrides);
OPFUZZ_TEST(naive, logsumexp, f64, f32, f16, bf16)(auto x, auto y, auto attrs) {
  each_row(x, attrs.axes, [&](int64_t number, const auto& row) {
    const auto [peak, total] = peak_and_total(row);
    y[number] = std::isinf(peak) ? peak : peak + std::log(total);
  });
};

OPFUZZ_DECLARE(naive, cumsum, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, cumsum, f64, f32, f16, bf16, i64, i32, i8, u8)(auto x, auto y, auto attrs) {
  using T = typename decltype(y)::value_type;
  const int64_t length = x.shape(attrs.axis);
  for (const Index& through : indices(x.shape().with(attrs.axis, 1))) {
    const Tensor<const T> terms = x.line(attrs.axis, through);
    const Tensor<T> sums = y.line(attrs.axis, through);
    demo::Wide<T> total = 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t i = attrs.reverse ? length - 1 - step : step;
      const demo::Wide<T> before = total;
      total += static_cast<demo::Wide<T>>(terms(i));
      sums(i) = static_cast<T>(attrs.exclusive ? before : total);
    }
  }
};
