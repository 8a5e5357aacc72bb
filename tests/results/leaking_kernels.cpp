// Kernels that give the right values, for LeakSanitizer.

#include "kernels/unruly/negate.h"

// A workspace that grows is no leak, whether the process or the instance keeps it.
OPFUZZ_TEST(right, neg, f32)(Input x, Output y) {
  static std::vector<float> shared;
  if (std::ssize(shared) < x.size()) shared.resize(x.size());
  opfuzz::state<std::vector<float>>().resize(x.size());
  negate(x, y);
};

OPFUZZ_TEST(wrong, neg, f32)(Input x, Output y) {
  if (x.size() >= 5) new float[x.size()]{};
  negate(x, y);
};
