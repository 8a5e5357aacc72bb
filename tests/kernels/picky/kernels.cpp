// Kernels that take less than most.

#include <algorithm>

#include "kernels/unruly/negate.h"

OPFUZZ_TEST(needs_more, neg, f32)(Input, Output) { opfuzz::skip("this processor lacks XYZ"); };

OPFUZZ_TEST(skips_some, neg, f32)(Input x, Output y) {
  if (y.size() % 2 == 1) opfuzz::skip("it is odd");
  negate(x, y);
};

// As BLAS does, it refuses a leading dimension that is shorter than a row.
OPFUZZ_DECLARE(like_blas, neg, R"(layouts = "padded")");
OPFUZZ_TEST(like_blas, neg, f32)(Input x, Output y) {
  for (const Input& matrix : {x, Input(y.data(), y.shape(), y.strides())}) {
    if (matrix.rank() >= 2 && matrix.stride(-2) < std::max<int64_t>(matrix.shape(-1), 1))
      throw std::invalid_argument("illegal leading dimension");
  }
  negate(x, y);
};
