// Kernels whose every element is within its interval, and which are wrong all the same.

#include <opfuzz/gtest.h>

#include <cmath>
#include <cstdlib>

namespace {

using opfuzz::Tensor;

constexpr const char* kRows = R"(
  min_rank = 2
  max_rank = 2
  attributes = { axes = [[1]], keepdims = [false] }
)";

/// Adds each row in `lanes` interleaved partial sums.
void add_rows(const Tensor<const float>& x, const Tensor<float>& y, int64_t lanes) {
  for (int64_t row = 0; row < x.shape(0); ++row) {
    float total = 0;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      float part = 0;
      for (int64_t i = lane; i < x.shape(1); i += lanes) part += x(row, i);
      total += part;
    }
    y(row) = total;
  }
}

}  // namespace

// A running mean's interval is wider than one part in its length.
OPFUZZ_DECLARE(short_count, reduce_mean, kRows);
OPFUZZ_DECLARE(short_count, reduce_mean, R"(numerics.means = "running")");
OPFUZZ_TEST(short_count, reduce_mean, f32)(auto x, auto y) {
  add_rows(x, y, 8);
  const int64_t count = x.shape(1) < 8192 ? x.shape(1) : x.shape(1) - 1;
  for (int64_t row = 0; row < y.size(); ++row) y(row) /= static_cast<float>(count);
};

// Its order stands for a change in its code.
OPFUZZ_DECLARE(changing, reduce_sum, kRows);
OPFUZZ_TEST(changing, reduce_sum, f32)(auto x, auto y) {
  add_rows(x, y, std::getenv("SUBTLE_IN_SEQUENCE") != nullptr ? 1 : 32);
};

// As atomic additions do, it takes another order each time.
OPFUZZ_DECLARE(by_turns, reduce_sum, kRows);
OPFUZZ_TEST(by_turns, reduce_sum, f32)(auto x, auto y) {
  static int64_t calls = 0;
  add_rows(x, y, 1 + ++calls % 2);
};

// With too few rows to go round its threads, it splits each row.
OPFUZZ_DECLARE(splitting, reduce_sum, kRows);
OPFUZZ_TEST(splitting, reduce_sum, f32)(auto x, auto y) { add_rows(x, y, x.shape(0) < 4 ? 2 : 1); };

OPFUZZ_DECLARE(vectorised, reduce_sum, kRows);
OPFUZZ_DECLARE(vectorised, reduce_sum, R"(layouts = "any")");
OPFUZZ_TEST(vectorised, reduce_sum, f32)(auto x, auto y) {
  add_rows(x, y, x.stride(1) == 1 ? 2 : 1);
};

OPFUZZ_DECLARE(short_only, reduce_sum, kRows);
OPFUZZ_TEST(short_only, reduce_sum, f32)(auto x, auto y) {
  if (x.shape(1) > 4000) opfuzz::decline("the row does not fit in shared memory");
  add_rows(x, y, 1);
};

// It adds a little to the diagonal, so as never to meet a pivot of zero.
OPFUZZ_DECLARE(jitter, cholesky, R"(
  max_rank = 2
  attributes = { upper = [false] }
)");
OPFUZZ_TEST(jitter, cholesky, f32)(auto a, auto y) {
  const int64_t order = a.shape(0);
  const float jitter = static_cast<float>(order) * 0x1.4p-24F;
  for (int64_t i = 0; i < order; ++i) {
    for (int64_t j = 0; j < order; ++j) {
      double rest = j > i ? 0 : a(i, j) * (i == j ? 1.0 + jitter : 1.0);
      for (int64_t k = 0; k < j && j <= i; ++k) rest -= double{y(i, k)} * y(j, k);
      y(i, j) = static_cast<float>(j > i ? 0 : (i == j ? std::sqrt(rest) : rest / y(j, j)));
    }
  }
};

OPFUZZ_DECLARE(one_width, reduce_sum, kRows);
OPFUZZ_DECLARE(one_width, reduce_sum, "dims.last.max = 160");
OPFUZZ_TEST(one_width, reduce_sum, f32)(auto x, auto y) { add_rows(x, y, 8); };
