// Kernels that use GoogleTest's assertions.

#include <gtest/gtest.h>

#include <thread>

#include "kernels/unruly/negate.h"

OPFUZZ_TEST(holds, neg, f32)(Input x, Output y) {
  EXPECT_EQ(x.size(), y.size());
  negate(x, y);
};

OPFUZZ_TEST(fails, neg, f32)(Input x, Output y) {
  EXPECT_EQ(x.size() / 5, 0);
  negate(x, y);
};

OPFUZZ_TEST(fails_on_a_thread, neg, f32)(Input x, Output y) {
  if (x.size() >= 5) std::thread([] { ADD_FAILURE() << "from a thread"; }).join();
  negate(x, y);
};

OPFUZZ_TEST(fails_and_declines, neg, f32)(Input x, Output y) {
  EXPECT_NE(x.size(), 5);
  if (x.size() == 5) opfuzz::decline("five");
  negate(x, y);
};

OPFUZZ_TEST(fails_when_released, neg, f32)(Input x, Output y) {
  struct Workspace {
    int64_t size = 0;
    ~Workspace() { EXPECT_LT(size, 5); }
  };
  opfuzz::state<Workspace>().size = x.size();
  negate(x, y);
};

OPFUZZ_TEST(small_only, neg, f32)(Input x, Output y) {
  EXPECT_LE(x.size(), 64);
  negate(x, y);
};

OPFUZZ_TEST(skips, neg, f32)(Input, Output) { GTEST_SKIP() << "not on this machine"; };

OPFUZZ_TEST(declines, neg, f32)(Input x, Output y) {
  if (x.size() != 97) opfuzz::decline("it is not 97");
  negate(x, y);
};

OPFUZZ_TEST(stops_debugger, neg, f32)(Input, Output) { std::abort(); };
