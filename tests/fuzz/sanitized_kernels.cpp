// Kernels that give the right values, and whose faults only a sanitizer sees.

#include "negate.h"

namespace {

[[gnu::noinline]] void read_scratch(int64_t position) {
  const std::vector<char> scratch(3);
  [[maybe_unused]] const volatile char ignored = scratch.data()[position];
}

[[gnu::noinline]] void scale_offset(int offset) {
  [[maybe_unused]] const volatile int ignored = offset * 1'000'000'000;
}

}  // namespace

OPFUZZ_TEST(right, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_TEST(heap, neg, f32)(Input x, Output y) {
  read_scratch(x.rank() > 0 ? 3 : 2);
  negate(x, y);
};

OPFUZZ_TEST(overflow, neg, f32)(Input x, Output y) {
  scale_offset(x.rank() > 0 ? 3 : 2);
  negate(x, y);
};
