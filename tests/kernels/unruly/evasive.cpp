// Kernels that could pass without having been tested.

#include <cfenv>
#include <cmath>
#include <utility>

#include "negate.h"

OPFUZZ_TEST(right, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_TEST(only_97, neg, f32)(Input x, Output y) {
  if (y.size() != 97) opfuzz::decline("it is not 97");
  negate(x, y);
};

OPFUZZ_TEST(only_scalars, neg, f32)(Input x, Output y) {
  if (y.rank() > 0) opfuzz::decline("it is no scalar");
  negate(x, y);
};

// It takes most of the elements, since they are in the large cases.
OPFUZZ_TEST(only_large, neg, f32)(Input x, Output y) {
  if (y.size() <= 4096) opfuzz::decline("it is small");
  negate(x, y);
};

OPFUZZ_DECLARE(declares_97, neg, "max_rank = 1\ndims.last = [97]");
OPFUZZ_TEST(declares_97, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_DECLARE(gives_zero, sin, "numerics.atol = 2");
OPFUZZ_TEST(gives_zero, sin, f32)(Input x, Output y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = 0 * x[i];
};

// Only results above about 990 are bounded.
OPFUZZ_DECLARE(barely_bounded, neg, "numerics.atol = 110\nvalues = [-1000, 1000]");
OPFUZZ_TEST(barely_bounded, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_TEST(second_call, neg, f32)(Input x, Output y) {
  const bool is_second = opfuzz::state<int>()++ % 2 == 1;
  if (is_second && is_asked_for("declines")) opfuzz::decline("it is the second call");
  negate(x, y);
  if (is_second && y.size() > 0) y[0] = 7;
};

OPFUZZ_DECLARE(cuts_offsets, neg, R"(layouts = "any")");
OPFUZZ_TEST(cuts_offsets, neg, f32)(Input x, Output y) {
  for (const opfuzz::Index& i : y.indices())
    y[i] = -x.data()[static_cast<int32_t>(&x[i] - x.data())];
};

OPFUZZ_TEST(turns_on_flushing, reciprocal, f32)(Input x, Output y) {
  [[maybe_unused]] static const bool kIsOn = [] {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000U);
#else
    asm volatile("msr fpcr, %0" : : "r"(uint64_t{1} << 24));
#endif
    return true;
  }();
  for (int64_t i = 0; i < y.size(); ++i) y[i] = 1 / x[i];
};

OPFUZZ_TEST(leaves_rounding, mul, f32)(Input a, Input b, Output y) {
  for (const opfuzz::Index& i : y.indices())
    y[i] = a.broadcast_to(y.shape())[i] * b.broadcast_to(y.shape())[i];
  std::fesetround(FE_UPWARD);
};

// In a list of kernels it comes after those that change the modes.
OPFUZZ_TEST(unaffected, mul, f32)(Input a, Input b, Output y) {
  for (const opfuzz::Index& i : y.indices())
    y[i] = a.broadcast_to(y.shape())[i] * b.broadcast_to(y.shape())[i];
};

// The first bug is the one that the tests expect, and each of the others is a second one.
OPFUZZ_TEST(many_bugs, neg, f32)(Input x, Output y) {
  negate(x, y);
  const int64_t n = y.size();
  const bool has_tail = (is_asked_for("tail7") && n > 16 && n % 8 == 7) ||
                        (is_asked_for("tails") && n > 16 && n % 8 != 0) ||
                        (is_asked_for("from23") && n >= 23);
  if (has_tail) y[n - 1] = y[n - 1] == 5 ? 6 : 5;
  if (is_asked_for("aborts") && n > 16 && n % 8 == 7) std::abort();
  for (int64_t i = 0; i < n; ++i) {
    const bool is_wrong =
        (is_asked_for("nan") && std::isnan(x[i])) || (is_asked_for("garbage") && n >= 64) ||
        (is_asked_for("small") && n == 20) || (is_asked_for("last") && n >= 1000 && i == n - 1);
    if (is_wrong) y[i] = y[i] == 9 ? 8 : 9;
    if (is_asked_for("crash") && n > 100 && std::isnan(x[i])) std::abort();
  }
};

OPFUZZ_TEST(two_values, neg, f16)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = std::isnan(x[i]) ? 0.0F : -float{x[i]};
  // This comes after the NaNs in a sweep, and a random case hardly ever has it.
  for (int64_t i = 0; i < y.size(); ++i) y[i] = x[i] == -0x1.9a4p7F ? 1.0F : float{y[i]};
};
