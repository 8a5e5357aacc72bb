#include <algorithm>
#include <cmath>

#include "any_type.h"

namespace naive {
namespace {

/// The nearest multiple of the format's spacing at this value, with ties to even.
double nearest_in(const Format& format, long double value) {
  if (!std::isfinite(value) || value == 0) return static_cast<double>(value);
  const int exponent = std::max(std::ilogb(value), std::ilogb(format.min_normal));
  const long double spacing = std::ldexp(1.0L, exponent + 1 - format.precision);
  return static_cast<double>(std::rint(value / spacing) * spacing);
}

NAIVE_KERNEL(cast)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& y = out[0];
  const Format& format = format_of(y.dtype);
  const bool saturates = attrs.saturate && kFloat8s.contains(y.dtype);
  for (const Index& i : indices(value_shape_of(in[0], y))) {
    const auto value = in[0].get<long double>(i);
    if (y.dtype == DType::boolean) {
      y.set(i, value != 0);
    } else if (!is_float(y.dtype)) {
      y.set(i, value >= -0x1p63L && value < 0x1p63L ? static_cast<int64_t>(value) : 0);
    } else {
      const double rounded = nearest_in(format, value);
      y.set(i, saturates ? std::clamp(rounded, -format.max, format.max) : rounded);
    }
  }
};

/// The entry of a scale or a zero point that applies to an element.
template <class Number>
Number parameter(const AnyTensor& values, const Index& element, int64_t axis) {
  return values.get<Number>(values.rank() == 0 ? Index{} : Index{element[axis]});
}

NAIVE_KERNEL(quantize)(Tensors in, Tensors out, const auto& attrs) {
  for (const Index& i : indices(in[0].shape())) {
    const float steps = std::rint(in[0].get<float>(i) / parameter<float>(in[1], i, attrs.axis));
    const float shifted = steps + parameter<float>(in[2], i, attrs.axis);
    out[0].set(i, static_cast<int>(std::fmin(std::fmax(shifted, lowest_of(out[0].dtype)),
                                             format_of(out[0].dtype).max)));
  }
};

NAIVE_KERNEL(dequantize)(Tensors in, Tensors out, const auto& attrs) {
  for (const Index& i : indices(out[0].shape())) {
    const int steps = in[0].get<int>(i) - parameter<int>(in[2], i, attrs.axis);
    out[0].set(i, static_cast<float>(steps) * parameter<float>(in[1], i, attrs.axis));
  }
};

}  // namespace
}  // namespace naive
