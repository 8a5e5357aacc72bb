#include <opfuzz/gtest.h>

#include "my_swiglu.h"

OPFUZZ_TEST(MyKernels, swiglu, f16, bf16, f32)(auto gate, auto up, auto out) {
  my_swiglu(gate.data(), up.data(), out.data(), out.size());
};
