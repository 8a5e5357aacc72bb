#include <opfuzz/gtest.h>
#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(scaled_dot, "a[m, k], b[n, k], scale[n]: f32 -> y[m, n]") {
  op.types = {DType::i8};
  op.hint("scale") = {1e-4, 1e-2};
  op.formula([](const Value& a, const Value& b, const Value& scale) {
    const Value total = cast(DType::i32, contract(a, b));  // Exact.
    return saturate(DType::i8, round(cast(DType::f32, total) * scale));
  });
}

OPFUZZ_TEST(Tour, scaled_dot, i8)(auto a, auto b, auto scale, auto y) {
  for (int64_t row = 0; row < a.shape(0); ++row) {
    for (int64_t column = 0; column < b.shape(0); ++column) {
      int32_t total = 0;
      for (int64_t k = 0; k < a.shape(1); ++k) total += a(row, k) * b(column, k);
      const float scaled = std::nearbyint(static_cast<float>(total) * scale[column]);
      y(row, column) = static_cast<int8_t>(std::fmin(std::fmax(scaled, -128.0F), 127.0F));
    }
  }
};

OPFUZZ_OPERATOR(rounding_shift, "x[dims...] -> y", (Int, bits, integer(1, 30))) {
  op.types = {DType::i32};
  op.formula([](const Value& x, const auto& attrs) {
    return shift_right(x + (1 << (attrs.bits - 1)), attrs.bits);
  });
}

OPFUZZ_TEST(Tour, rounding_shift, i32)(auto x, auto y, auto attrs) {
  for (int64_t i = 0; i < x.size(); ++i)
    y[i] = (x[i] >> attrs.bits) + ((x[i] >> (attrs.bits - 1)) & 1);
};
