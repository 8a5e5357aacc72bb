// Kernels that each misbehave in one way, for the tests of the checks.

#include <opfuzz/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>

namespace {

using opfuzz::Tensor;

void negate(Tensor<const float> x, Tensor<float> y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = -x[i];
}

bool is_bad_size(int64_t n) { return n > 16 && n % 8 == 7; }

/// The tests set this to mend the kernels that say so.
bool is_fixed() {
  static const bool fixed = std::getenv("PLANTED_IS_FIXED") != nullptr;
  return fixed;
}

}  // namespace

OPFUZZ_TEST(right, neg, f32)(auto x, auto y) { negate(x, y, y.size()); };

OPFUZZ_TEST(wrong_at_23, neg, f32)(auto x, auto y) {
  negate(x, y, y.size());
  if (is_bad_size(y.size()) && !is_fixed()) y[y.size() - 1] = 1 - x[y.size() - 1];
};

OPFUZZ_TEST(wrong_once, neg, f16)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = -x[i];
  // Once in each working folder, whichever process is first.
  if (y.size() > 0 && mkdir("it went wrong", S_IRWXU) == 0) y[0] = 7;
};

OPFUZZ_TEST(crashes_at_23, neg, f32)(auto x, auto y) {
  if (is_bad_size(y.size())) std::raise(SIGSEGV);
  negate(x, y, y.size());
};

OPFUZZ_TEST(aborts, neg, f32)(auto x, auto y) {
  if (y.size() > 4) {
    std::fputs("the kernel's last words\n", stderr);
    std::abort();
  }
  negate(x, y, y.size());
};

OPFUZZ_TEST(exits, neg, f32)(auto x, auto y) {
  if (y.size() > 4) std::exit(0);
  negate(x, y, y.size());
};

OPFUZZ_TEST(hangs, neg, f32)(auto x, auto y) {
  while (y.size() > 4) pause();
  negate(x, y, y.size());
};

OPFUZZ_TEST(throws, neg, f32)(auto x, auto y) {
  if (y.size() > 4) throw std::runtime_error("out of \x1b[31mluck");
  negate(x, y, y.size());
};

OPFUZZ_TEST(declines, neg, f32)(auto, auto) { opfuzz::decline("not today"); };

OPFUZZ_TEST(declines_some, neg, f32)(auto x, auto y) {
  if (y.rank() > 2) opfuzz::decline("rank above 2");
  negate(x, y, y.size());
};

OPFUZZ_TEST(skips_tail, neg, f32)(auto x, auto y) {
  negate(x, y, y.size() > 64 ? y.size() - 3 : y.size());
};

OPFUZZ_TEST(scribbles_on_input, neg, f32)(auto x, auto y) {
  negate(x, y, y.size());
  if (y.size() > 2) const_cast<float&>(x[2]) = 42;
};

OPFUZZ_DECLARE(fills_gaps, neg, R"(layouts = "any")");
OPFUZZ_TEST(fills_gaps, neg, f32)(auto x, auto y) {
  if (y.rank() == 1 && y.size() > 1 && y.stride(0) == 2) y.data()[1] = 0;
  negate(x, y, y.size());
};

namespace {

constexpr auto kOverReads = [](Tensor<const float> x, Tensor<float> y) {
  const volatile float* past = x.data() + x.size();
  [[maybe_unused]] const float ignored = past[3];
  negate(x, y, y.size());
};

}  // namespace

OPFUZZ_TEST(over_reads, neg, f32)(auto x, auto y) { kOverReads(x, y); };

OPFUZZ_DECLARE(may_over_read, neg, "over_read_bytes = 16");
OPFUZZ_TEST(may_over_read, neg, f32)(auto x, auto y) { kOverReads(x, y); };

OPFUZZ_DECLARE(clears_first, neg, "in_place = true");
OPFUZZ_TEST(clears_first, neg, f32)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = 0;
  negate(x, y, y.size());
};

OPFUZZ_TEST(keeps_first_size, neg, f32)(auto x, auto y) {
  auto& size = opfuzz::state<std::optional<int64_t>>();
  size = size.value_or(y.size());
  negate(x, y, std::min(*size, y.size()));
};

OPFUZZ_TEST(keeps_global_size, neg, f32)(auto x, auto y) {
  static int64_t previous = 0;
  const bool is_stale = previous == 2 && y.size() > 2;
  previous = y.size();
  negate(x, y, is_stale ? 2 : y.size());
};

OPFUZZ_TEST(flattens_shape, neg, f32)(auto x, auto y) {
  opfuzz::report_shape(x.rank() > 1 ? opfuzz::Shape{x.size()} : x.shape());
  negate(x, y, y.size());
};

OPFUZZ_DECLARE(needs_limits, matmul, R"(
  alignment = 32
  min_rank = 2
  max_rank = 2
  empty = false
  dims.k = { multiple_of = 8, max = 64 }
  dims.n = { one_of = [4, 12] }
  values = [-2, 2]
  inputs.b.constant = true
)");
OPFUZZ_TEST(needs_limits, matmul, f16 - f32)(auto a, auto b, auto y) {
  auto& packed = opfuzz::state<std::vector<float>>();
  if (packed.empty()) packed.assign(b.data(), b.data() + b.size());
  const int64_t k = a.shape(1);
  const int64_t n = b.shape(1);
  if (reinterpret_cast<uintptr_t>(a.data()) % 32 != 0 || k % 8 != 0 || k > 64 || n % 8 != 4)
    std::abort();
  for (const opfuzz::Index& i : y.indices()) {
    y[i] = 0;
    for (int64_t t = 0; t < k; ++t)
      y[i] += std::clamp<float>(a(i[0], t), -2, 2) * packed[t * n + i[1]];
  }
};
