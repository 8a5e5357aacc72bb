// Kernels that give the right values, for ThreadSanitizer.

#include <thread>

#include "kernels/unruly/negate.h"

namespace {

template <class Counter>
void negate_on_two_threads(Input x, Output y) {
  static Counter calls = 0;
  const auto count = [] { ++calls; };
  if (x.size() >= 5) {
    const std::jthread first(count);
    const std::jthread second(count);
  }
  negate(x, y);
}

}  // namespace

OPFUZZ_TEST(right, neg, f32)(Input x, Output y) { negate_on_two_threads<std::atomic<int>>(x, y); };
OPFUZZ_TEST(wrong, neg, f32)(Input x, Output y) { negate_on_two_threads<int>(x, y); };
