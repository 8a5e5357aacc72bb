// Each of these is wrong on purpose, in a way that real kernels have been.

#include "kernels.h"

// Flushes subnormal results, as many GPUs do, without declaring it.
OPFUZZ_TEST(buggy_flush, swiglu, f16)(auto gate, auto up, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const auto result = demo::swiglu<float>(gate[i], up[i]);
    y[i] = std::fabs(result) < 0x1p-14F ? 0 : result;
  }
};

// Its unrolled loop loses the last term when 7 are left over.
OPFUZZ_TEST(buggy_remainder, matmul, f32)(auto a, auto b, auto y) {
  const int64_t k = a.shape(-1);
  demo::matmul(a, b, y, k > 16 && k % 8 == 7 ? 1 : 0);
};

// Does not subtract the maximum, so exp overflows.
OPFUZZ_TEST(buggy_overflow, softmax, f32)(auto x, auto y, auto attrs) {
  demo::softmax(x, y, attrs.axis, false);
};

// Reflects only once, so a pad as wide as the axis reads outside the input.
OPFUZZ_DECLARE(buggy_reflect, pad, R"(attributes.mode = ["reflect"])");
OPFUZZ_TEST(buggy_reflect, pad, f32)(auto x, auto y, auto attrs) {
  demo::pad(x, y, attrs, [](opfuzz::Text, int64_t i, int64_t extent) {
    return i < extent ? std::abs(i) : std::abs(2 * (extent - 1) - i);
  });
};
