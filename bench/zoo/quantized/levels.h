#pragma once

// This folder has the correct parts of quantized kernels. The zoo puts faults between them, and
// tests/kernels/schemes builds correct variants from them.

#include <opfuzz/core/tensor.h>

#include <algorithm>
#include <cmath>

namespace quantized {

using namespace opfuzz;

/// A scale or a zero point, which is for the whole tensor or for each channel.
template <class T>
T of_channel(const Tensor<const T>& values, int64_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

template <class T>
T or_zero(const Tensor<const T>& optional, int64_t position) {
  return optional.present() ? optional[position] : T{};
}

/// A float that is already whole. NaN gives the lower limit, as conversions on x86 do.
inline int64_t whole(double value) {
  return static_cast<int64_t>(value > -0x1p40 ? std::min(value, 0x1p40) : -0x1p40);
}

/// Saturates, and applies the fused clamp.
template <class T>
T clamped(int64_t level, const auto& attrs) {
  const auto low = std::max<int64_t>(whole(attrs.min), std::numeric_limits<T>::min());
  const auto high = std::min<int64_t>(whole(attrs.max), std::numeric_limits<T>::max());
  return static_cast<T>(std::min(std::max(level, low), high));
}

template <class T>
T saturated(int64_t level) {
  return static_cast<T>(
      std::clamp<int64_t>(level, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

inline int nibble(const u8* bytes, int64_t position) {
  return bytes[position / 2] >> (position % 2 * 4) & 15;
}

inline int signed_nibble(const u8* bytes, int64_t position) {
  return (nibble(bytes, position) ^ 8) - 8;
}

inline const u8* row_of(const Tensor<const u8>& packed, int64_t row) {
  return packed.data() + row * packed.stride(0);
}

/// Fills y from the elements of a and b that meet there.
template <class T, class U>
void combine(const Tensor<const T>& a, const Tensor<const T>& b, const Tensor<U>& y,
             const auto& rule) {
  const auto left = a.broadcast_to(y.shape());
  const auto right = b.broadcast_to(y.shape());
  for (const Index& i : y.indices()) y[i] = rule(left[i], right[i]);
}

/// Calls `visit(x's line, y's line)` for each line along the axis.
template <class T, class U>
void for_each_line(const Tensor<const T>& x, const Tensor<U>& y, int64_t axis, const auto& visit) {
  if (y.size() == 0) return;
  for (const Index& i : indices(y.shape().with(axis, 1))) visit(x.line(axis, i), y.line(axis, i));
}

}  // namespace quantized
