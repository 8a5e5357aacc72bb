// Integer products that are requantized.

#include "zoo/fault.h"
#include "zoo/quantized/fixed_point.h"
#include "zoo/quantized/windows.h"

namespace zoo {
namespace {

using enum Kind;
using namespace quantized;

/// One sum of `k` products, with six scales and zero points.
constexpr int64_t terms(int64_t k) { return 6 + 2 * k; }
constexpr int64_t kWithBias = terms(1) + 1;
/// Sums of one product, where each channel has its own weight, scale and zero point.
constexpr int64_t channels(int64_t n) { return 5 + 3 * n; }

constexpr const char* kFloat = "qlinear_gemm_u8_i8";
Fault floors(kFloat, "floors", requantization, terms(1));
Fault truncates(kFloat, "truncates", requantization, terms(1));
Fault ties_away(kFloat, "ties_away", requantization, terms(1), "tenstorrent/tt-metal/issues/56525");
Fault short_factor(kFloat, "multiplier_of_16_bits", requantization, terms(1));
Fault early_clamp(kFloat, "clamps_before_zero_point", requantization, terms(1));
Fault unclamped_tail(kFloat, "tail_skips_clamp", requantization,
                     [](Drawn p) { return terms(1) + p.width; });
Fault pairs_saturate(kFloat, "pairs_saturate", overflow, terms(2),
                     "uxlfoundation/oneDNN/issues/518");
Fault short_lanes(
    kFloat, "lanes_widen_too_late", overflow, [](Drawn p) { return terms(p.width + 1); },
    "microsoft/BitNet/issues/629");
Fault sum_24_bits(kFloat, "accumulates_in_24_bits", overflow, terms(130));
Fault short_row_sum(kFloat, "row_sum_in_16_bits", overflow, terms(258));
Fault late_clamp(kFloat, "converts_before_clamp", overflow, kWithBias);
Fault wraps_at_16(kFloat, "narrows_without_saturating", overflow, terms(1));
Fault magic_range(kFloat, "magic_bias_before_clamp", overflow, terms(1));
Fault no_cross_term(kFloat, "no_cross_term", zero_point, terms(1));
Fault padded_depth(kFloat, "cross_term_counts_padding", zero_point, terms(1));
Fault signed_point(kFloat, "zero_point_sign_extended", zero_point, terms(1));
Fault negated_point(kFloat, "zero_point_negated_in_i8", zero_point, terms(1));
Fault first_point(kFloat, "symmetric_if_first_channel_is", zero_point, channels(2));
Fault tail_scale(kFloat, "tail_keeps_last_scales", channel,
                 [](Drawn p) { return channels(p.width + 1); });
Fault tile_row(kFloat, "tile_shares_row_scale", channel, channels(2));

constexpr const char* kOnce = "qlinear_gemm_i8";
Fault rounds_twice(kOnce, "rounds_twice", requantization, terms(1),
                   "tensorflow/tensorflow/pull/103028");
Fault q15(kOnce, "q15_multiplier", requantization, terms(1));
Fault ties_down(kOnce, "rounding_term_one_short", requantization, terms(1));
Fault no_left_shift(kOnce, "no_left_shift", requantization, terms(1),
                    "tensorflow/tensorflow/pull/61698");
Fault long_shift(kOnce, "tiny_multiplier_wraps_shift", requantization, terms(1));
Fault mantissa_carry(kOnce, "mantissa_rounds_to_2_31", requantization, terms(1));
Fault needs_33_bits(kOnce, "halves_in_32_bits", overflow, kWithBias,
                    "ARM-software/CMSIS-NN/pull/220");
Fault doubles_total(kOnce, "doubles_total_first", overflow, kWithBias);
Fault moved_sign(kOnce, "negates_minus_128", overflow, terms(1), "ggml-org/ggml/issues/1393");
Fault pairs_wrap(kOnce, "pair_of_minus_128_wraps", overflow, terms(2));

constexpr const char* kTwice = "qlinear_conv2d_i8";
Fault pads_with_0(kTwice, "pads_with_0", zero_point, terms(1), "apache/tvm/pull/4807");
Fault rounds_once(kTwice, "rounds_once", requantization, terms(1));
Fault shift_up(kTwice, "shift_ties_up", requantization, terms(1));
Fault high_floors(kTwice, "high_product_floors", requantization, terms(1));
Fault half_overflows(kTwice, "rounding_term_overflows", overflow, kWithBias);
Fault group_scale(kTwice, "scale_index_within_group", channel, channels(2) + 1);
Fault shared_shift(kTwice, "first_channel_sets_shift", channel, channels(2));

int64_t wrapped(int64_t value, int bits) { return value << (64 - bits) >> (64 - bits); }

template <class T>
int64_t raw_products(const Tensor<const T>& x, const Tensor<const i8>& w) {
  const auto product = [&](int64_t k) {
    if (k >= x.size()) return 0;
    return moved_sign && w(k) < 0 ? static_cast<i8>(-x(k)) * -w(k) : x(k) * w(k);
  };
  int64_t sum = 0;
  if (short_lanes) {
    for (int64_t k = 0; k < x.size(); ++k) {
      if (k / short_lanes.width % 2 == 0)
        sum += wrapped(product(k) + product(k + short_lanes.width), 16);
    }
    return sum;
  }
  for (int64_t k = 0; k < x.size(); k += 2) {
    const int pair = product(k) + product(k + 1);
    sum += pairs_saturate ? saturated<int16_t>(pair) : pairs_wrap ? wrapped(pair, 16) : pair;
  }
  return sum;
}

template <class T>
int64_t centred_products(const Tensor<const T>& x, int x_zero, const Tensor<const i8>& w,
                         int w_zero) {
  if (signed_point) x_zero = ((x_zero & 0xff) ^ 0x80) - 0x80;
  if (negated_point) w_zero = -static_cast<i8>(-w_zero);
  int64_t x_sum = 0;
  int64_t w_sum = 0;
  for (int64_t k = 0; k < x.size(); ++k) {
    x_sum += x(k);
    w_sum += w(k);
  }
  if (short_row_sum) x_sum %= 1 << 16;
  const int64_t depth = no_cross_term ? 0 : padded_depth ? (x.size() + 3) / 4 * 4 : x.size();
  const int64_t sum =
      raw_products(x, w) - x_sum * w_zero - w_sum * x_zero + depth * x_zero * w_zero;
  return sum_24_bits ? wrapped(sum, 24) : sum;
}

int64_t in_floats(int32_t total, double factor) {
  if (short_factor) {
    const Multiplier by = multiplier_of(factor, 16);
    factor = std::ldexp(by.mantissa, by.exponent - 31);
  }
  const float steps = static_cast<float>(total) * static_cast<float>(factor);
  if (floors) return whole(std::floor(steps));
  if (truncates) return whole(std::trunc(steps));
  if (ties_away) return whole(std::round(steps));
  if (late_clamp && steps >= 0x1p31F) return INT32_MIN;
  if (magic_range)
    return wrapped(int64_t{std::bit_cast<int32_t>(steps + 0x1.8p23F)} - 0x4b400000, 32);
  const int64_t level = whole(std::nearbyint(steps));
  return wraps_at_16 ? wrapped(saturated<int32_t>(level), 16) : level;
}

int64_t with_one_rounding(int32_t total, double factor) {
  Multiplier by = multiplier_of(factor, q15 ? 15 : 31);
  int exponent = 0;
  const int64_t mantissa = std::llround(std::frexp(factor, &exponent) * 0x1p31);
  if (mantissa_carry && mantissa > INT32_MAX) by = {INT32_MIN, by.exponent - 1};
  if (long_shift && exponent < -32) return shift_ties_up(total * mantissa, (31 - exponent) % 64);
  if (no_left_shift) by.exponent = std::min(by.exponent, 0);
  if (rounds_twice && by.exponent <= 0) return scaled_twice(total, by);
  if (ties_down) return shift_ties_up(total * by.mantissa - 1, 31 - by.exponent);
  if (doubles_total)
    return shift_ties_up(wrapped(total * int64_t{2}, 32) * by.mantissa, 32 - by.exponent);
  if (needs_33_bits && by.exponent <= 0)
    return shift_ties_up(wrapped(total * by.mantissa >> (30 - by.exponent), 32), 1);
  return scaled_once(total, by);
}

int64_t with_two_roundings(int32_t total, Multiplier by) {
  const int shift = -by.exponent;
  if (shift <= 0) return scaled_twice(total, by);
  if (rounds_once) return scaled_once(total, by);
  const int64_t high = high_floors ? total * by.mantissa >> 31 : scaled_by_mantissa(total, by);
  if (half_overflows && high > 0) return wrapped(high + (int64_t{1} << (shift - 1)), 32) >> shift;
  return shift_up ? shift_ties_up(high, shift) : shift_ties_away(high, shift);
}

bool is_in_tail(const Fault& fault, int64_t position, int64_t size) {
  return fault && fault.has_tail(size) && position >= size - size % fault.width;
}

template <class T, int64_t (*Requantize)(int32_t, double)>
void gemm(Args args) {
  const auto x = args.in<T>(0);
  const In x_scale = args.in(1);
  const auto x_zero = args.in<T>(2);
  const auto w = args.in<i8>(3);
  const In w_scale = args.in(4);
  const auto w_zero = args.in<i8>(5);
  const float y_scale = args.in(6)();
  const int y_zero = args.in<T>(7)();
  const auto bias = args.in<i32>(8);
  const Tensor<T> y = args.out<T>();
  const auto attrs = args.attrs<"qlinear_gemm">();
  for (int64_t m = 0; m < y.shape(0); ++m) {
    const auto row = x.select(0, m);
    const double row_scale = of_channel(x_scale, tile_row ? m - m % tile_row.tile : m);
    for (int64_t n = 0; n < y.shape(1); ++n) {
      const int own_zero = first_point && w_zero[0] == 0 ? 0 : of_channel(w_zero, n);
      const int64_t total =
          centred_products(row, of_channel(x_zero, m), w.select(0, n), own_zero) + or_zero(bias, n);
      const int64_t scaled_as = is_in_tail(tail_scale, n, y.shape(1)) ? n - tail_scale.width : n;
      const int64_t steps = Requantize(static_cast<int32_t>(total),
                                       row_scale * of_channel(w_scale, scaled_as) / y_scale);
      y(m, n) = clamped<T>(steps + y_zero, attrs);
      if (early_clamp) y(m, n) = saturated<T>(clamped<T>(steps, attrs) + y_zero);
      if (is_in_tail(unclamped_tail, n, y.shape(1))) y(m, n) = saturated<T>(steps + y_zero);
    }
  }
}

void conv2d(Args args) {
  const auto x = args.in<i8>(0);
  const int x_zero = args.in<i8>(2)();
  const auto w = args.in<i8>(3);
  const In w_scale = args.in(4);
  const auto w_zero = args.in<i8>(5);
  const int y_zero = args.in<i8>(7)();
  const auto bias = args.in<i32>(8);
  const Tensor<i8> y = args.out<i8>();
  const auto attrs = args.attrs<"qlinear_conv2d">();
  const double ratio = double{args.in(1)()} / args.in(6)();
  for (const Index& i : y.indices()) {
    int64_t total = or_zero(bias, i[1]);
    const auto own_zero = +of_channel(w_zero, i[1]);
    for_each_tap(x, w, attrs, i, pads_with_0 ? 0 : x_zero, [&](int level, int weight) {
      total += int64_t{level - x_zero} * (weight - own_zero);
    });
    const int64_t scaled_as = group_scale ? i[1] % (w.shape(0) / attrs.group) : i[1];
    Multiplier by = multiplier_of(ratio * of_channel(w_scale, scaled_as));
    if (shared_shift) by.exponent = multiplier_of(ratio * w_scale[0]).exponent;
    y[i] = clamped<i8>(with_two_roundings(static_cast<int32_t>(total), by) + y_zero, attrs);
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "qlinear_gemm",
     .run = gemm<u8, in_floats>,
     .dtype = "u8",
     .weights = "i8",
     .declaration = "clamp = true\n"},
    {.op = "qlinear_gemm",
     .run = gemm<i8, with_one_rounding>,
     .dtype = "i8",
     .declaration = "numerics.requantize = 'fixed_once'\n"},
    {.op = "qlinear_conv2d",
     .run = conv2d,
     .dtype = "i8",
     .declaration = "numerics.requantize = 'fixed_twice'\n"},
});

}  // namespace
}  // namespace zoo
