#include "kernels.h"

namespace {

constexpr const char* kAnyLayout = R"(layouts = "any")";
constexpr const char* kAnyLayoutOrInPlace = "layouts = \"any\"\nin_place = true";

}  // namespace

OPFUZZ_DECLARE(correct, slice, kAnyLayout);
OPFUZZ_TEST(correct, slice, f32, u8)(auto x, auto y, auto attrs) { demo::slice(x, y, attrs); };

OPFUZZ_DECLARE(correct, transpose, kAnyLayout);
OPFUZZ_TEST(correct, transpose, f16, i64)(auto x, auto y, auto attrs) {
  demo::copy(x.transpose(attrs.perm), y);
};

OPFUZZ_DECLARE(correct, pad, kAnyLayout);
OPFUZZ_TEST(correct, pad, f32, i8)(auto x, auto y, auto attrs) {
  demo::pad(x, y, attrs, demo::unpadded);
};

OPFUZZ_DECLARE(correct, swiglu, kAnyLayoutOrInPlace);
OPFUZZ_TEST(correct, swiglu, f64, f32, f16, bf16)(auto gate, auto up, auto y) {
  using Real = demo::Wide<typename decltype(y)::value_type>;
  for (const opfuzz::Index& i : y.indices()) y[i] = demo::swiglu<Real>(gate[i], up[i]);
};

OPFUZZ_DECLARE(correct, add, kAnyLayoutOrInPlace);
OPFUZZ_TEST(correct, add, f32, bf16, i32)(auto a, auto b, auto y) { demo::add(a, b, y); };

OPFUZZ_DECLARE(correct, softmax, kAnyLayoutOrInPlace);
OPFUZZ_TEST(correct, softmax, f32, f16)(auto x, auto y, auto attrs) {
  demo::softmax(x, y, attrs.axis);
};

OPFUZZ_DECLARE(correct, reduce_sum, kAnyLayout);
OPFUZZ_TEST(correct, reduce_sum, f32, bf16, i32)(auto x, auto y, auto attrs) {
  demo::reduce_sum(x, y, attrs.axes);
};

OPFUZZ_DECLARE(correct, matmul, kAnyLayout);
OPFUZZ_TEST(correct, matmul, f32, f16, i32)(auto a, auto b, auto y) { demo::matmul(a, b, y); };
