#pragma once

// What the qlinear operators share. Each quantized tensor is three inputs: levels, a scale and a
// zero point. The result's scale and zero point follow the last of them.

#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>
#include <opfuzz/operators/requantization.h>

namespace opfuzz {

/// Sets the types and the hints, from the names of the inputs.
void take_quantized(OperatorDraft& op);

/// A zero point, in this shape. One for the whole tensor is a constant, which is quicker.
Value parameter(const Value& zero_point, const Shape& shape = {});

/// The levels less their zero point, which is reshaped to `shape`. Throws InvalidCase unless the
/// scale has the zero point's shape.
Value centred(const Value& levels, const Value& scale, const Value& zero_point,
              const Shape& shape = {});

/// Totals of `length` products and a bias, which may be absent.
Totals with_bias(const Value& products, int64_t length, const Value& bias, const Shape& bias_shape);

/// Totals of one product each.
Totals product_of(const Value& a, const Value& b);

/// A sample's view of a quantized input, in steps from its zero point.
struct Moments {
  Moments(const Call& call, size_t levels);

  double mean = 0;
  double deviation = 0;
  double scale = 0;  ///< A typical one.
};

/// Moves a scale for the whole tensor into another binade.
void set_exponent(Elements& scale, int exponent);

/// Sets the result's scale so that real results of about this mean and deviation mostly stay off
/// the ends of its range.
void fit_result_scale(Choices& choices, Call& call, size_t position, double mean, double deviation);

/// The same, and the bias if there is one, for sums of `length` products of the first two tensors.
void fit_to_products(Choices& choices, Call& call, int64_t length);

}  // namespace opfuzz
