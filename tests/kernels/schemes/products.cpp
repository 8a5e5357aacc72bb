// Integer products, with one requantization at the end.

#include <functional>

#include "bench/zoo/quantized/windows.h"
#include "requantizers.h"

using namespace schemes;

namespace {

const Scheme kAllSchemes[] = {
    row("product_first", product_first),
    row("ratio_first", ratio_first),
    row("by_reciprocal", by_reciprocal),
    row("dequantizing", dequantizing),
    row("magic_bias", magic_bias),
    row("zero_point_first", zero_point_first),
    row("in_double", in_double),
    row("ties_away", ties_away, "float_away"),
    row("adds_half", adds_half, "float_away"),
    row("rounds_once", rounds_once, "fixed_once"),
    row("rounds_once_24_bits", rounds_once_24_bits, "fixed_once"),
    row("rounds_once_away", rounds_once_away, "fixed_once"),
    row("rounds_twice", rounds_twice, "fixed_twice"),
    row("rounds_twice_f32_product", rounds_twice_f32_product, "fixed_twice"),
};

const Scheme kOneOfEachScheme[] = {kCommonSchemes[0], kCommonSchemes[1],
                                   row("float_away", ties_away, "float_away"),
                                   row("fixed_once", rounds_once, "fixed_once")};

/// Sums raw levels in wrapping words, and takes the zero points off afterwards.
struct FoldedTotal {
  void operator()(int x, int w) {
    products += x * w;
    x_sum += x;
    w_sum += w;
    ++count;
  }
  int32_t centred(int x_zero, int w_zero, int32_t bias = 0) const {
    return static_cast<int32_t>(bias + count * x_zero * w_zero - w_sum * x_zero + products -
                                x_sum * w_zero);
  }

  uint32_t products = 0;
  uint32_t x_sum = 0;
  uint32_t w_sum = 0;
  uint32_t count = 0;
};

FoldedTotal total_of(int64_t depth, const auto& x, const auto& w) {
  FoldedTotal total;
  for (int64_t k = 0; k < depth; ++k) total(x(k), w(k));
  return total;
}

/// `finish(products, bias, scales)` gives the level.
template <class T>
void gemm(auto x, auto x_scale, auto x_zero, const auto& weight, auto w_scale, const auto& w_zero,
          float y_scale, auto bias, Tensor<T> y, const auto& attrs, const auto& finish) {
  for (int64_t m = 0; m < y.shape(0); ++m) {
    for (int64_t n = 0; n < y.shape(1); ++n) {
      const FoldedTotal total =
          total_of(x.shape(1), x.select(0, m), [&](int64_t k) { return weight(n, k); });
      const Scales scales{of_channel(x_scale, m), of_channel(w_scale, n), y_scale};
      y(m, n) = clamped<T>(
          finish(total.centred(of_channel(x_zero, m), w_zero(n)), or_zero(bias, n), scales), attrs);
    }
  }
}

auto with_integer_bias(Requantizer requantize, int zero_point) {
  return [=](int32_t products, int64_t bias, Scales scales) {
    return requantize(static_cast<int32_t>(products + bias), scales, zero_point);
  };
}

}  // namespace

OPFUZZ_TEST_TABLE(gemm, qlinear_gemm, kAllSchemes,
                  u8 - i8 - u8)(auto& scheme, auto x, auto x_scale, auto x_zero, auto w,
                                auto w_scale, auto w_zero, auto y_scale, auto y_zero, auto bias,
                                auto y, auto attrs) {
  gemm(
      x, x_scale, x_zero, w, w_scale, [&](int64_t n) { return of_channel(w_zero, n); }, y_scale(),
      bias, y, attrs, with_integer_bias(scheme.function, y_zero()));
};

OPFUZZ_TEST(float_bias, qlinear_gemm, i8)(auto x, auto x_scale, auto x_zero, auto w, auto w_scale,
                                          auto w_zero, auto y_scale, auto y_zero, auto bias, auto y,
                                          auto attrs) {
  gemm(
      x, x_scale, x_zero, w, w_scale, [&](int64_t n) { return of_channel(w_zero, n); }, y_scale(),
      bias, y, attrs,
      [&](int32_t products, int32_t own_bias, Scales scales) {
        const float unit = scales.a * scales.b;
        const float real =
            static_cast<float>(products) * unit + static_cast<float>(own_bias) * unit;
        return to_even(real * (1 / scales.y)) + y_zero();
      });
};

OPFUZZ_TEST(nibbles, qlinear_gemm, i8 - i4 - i8)(auto x, auto x_scale, auto x_zero, auto w,
                                                 auto w_scale, auto w_zero, auto y_scale,
                                                 auto y_zero, auto bias, auto y, auto attrs) {
  gemm(
      x, x_scale, x_zero, [&](int64_t n, int64_t k) { return signed_nibble(row_of(w, n), k); },
      w_scale, [&](int64_t n) { return signed_nibble(w_zero.data(), w_zero.rank() == 0 ? 0 : n); },
      y_scale(), bias, y, attrs, with_integer_bias(magic_bias, y_zero()));
};

OPFUZZ_TEST_TABLE(batched, qlinear_matmul, kCommonSchemes,
                  u8)(auto& scheme, auto a, auto a_scale, auto a_zero, auto b, auto b_scale,
                      auto b_zero, auto y_scale, auto y_zero, auto y, auto attrs) {
  const int64_t depth = a.shape(-1);
  const auto rows = a.broadcast_to(y.shape().with(-1, depth));
  const auto columns = b.broadcast_to(y.shape().with(-2, depth));
  for (const Index& i : y.indices()) {
    const int32_t total = total_of(depth, rows.line(-1, i), columns.line(-2, i))
                              .centred(of_channel(a_zero, i[-2]), of_channel(b_zero, i[-1]));
    const Scales scales{of_channel(a_scale, i[-2]), of_channel(b_scale, i[-1]), y_scale()};
    y[i] = clamped<u8>(scheme.function(total, scales, y_zero()), attrs);
  }
};

OPFUZZ_TEST_TABLE(direct, qlinear_conv2d, kOneOfEachScheme,
                  i8)(auto& scheme, auto x, auto x_scale, auto x_zero, auto w, auto w_scale,
                      auto w_zero, auto y_scale, auto y_zero, auto bias, auto y, auto attrs) {
  for (const Index& i : y.indices()) {
    FoldedTotal taps;
    for_each_tap(x, w, attrs, i, x_zero(), std::ref(taps));
    const int32_t total = taps.centred(x_zero(), of_channel(w_zero, i[1]), or_zero(bias, i[1]));
    const Scales scales{x_scale(), of_channel(w_scale, i[1]), y_scale()};
    y[i] = clamped<i8>(scheme.function(total, scales, y_zero()), attrs);
  }
};
