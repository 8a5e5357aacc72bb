// Variances, lengths and the place of the least.

#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

Value kept_or_squeezed(const Value& y, const auto& attrs) {
  return attrs.keepdims ? y : squeeze(y, attrs.axes);
}

Value centre_of(const Value& x, const Dims& axes) {
  return x.shape().permuted(axes).product() == 1 ? x : mean(x, axes);
}

/// Each element's distance from the mean, times `factor`, over the degrees of freedom.
std::vector<Value> by_deviation(const Value& factor, const Value& x, const Value& centre,
                                const auto& attrs) {
  const auto count = static_cast<long double>(x.shape().permuted(attrs.axes).product());
  const Value parts =
      intermediate(factor * (1 / (count - attrs.correction))) * (x - intermediate(centre));
  // Autodiff also goes through the mean, whose share is zero but for rounding.
  return {any_of(parts, parts - mean(parts, attrs.axes))};
}

/// Its scale is a share of the squared mean, since an error in the mean stays where all are equal.
Value variance(const Value& x, const Value& centre, const Dims& axes, int64_t correction) {
  const auto count = static_cast<long double>(x.shape().permuted(axes).product());

  const Value biased = mean(square(x - centre), axes);
  const Value y = correction == 0 ? biased : biased * (count / (count - correction));

  // Merging two partial variances multiplies a squared difference by both counts.
  const bool is_wide = x.numerics().compute_dtype(false) != DType::f16;
  return with_scale(unless_overflow(y, is_wide ? biased * (count * count) : biased),
                    square(centre) * 0x1p-16);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(reduce_var, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag()),
                (Int, correction, integer(0, 1))) {
  op.summary = "The sum of (x - mean)^2, over the count less correction";
  op.formula([](const Value& x, const auto& attrs) {
    const Value centre = centre_of(x, attrs.axes);
    const Value y = variance(x, centre, attrs.axes, attrs.correction);
    with_gradient(y, {x}, [=](const Value& g, const Value&) {
      return by_deviation(2 * g, x, centre, attrs);
    });
    return kept_or_squeezed(y, attrs);
  });
}

OPFUZZ_OPERATOR(reduce_std, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag()),
                (Int, correction, integer(0, 1))) {
  op.summary = "The square root of reduce_var";
  op.formula([](const Value& x, const auto& attrs) {
    const Value centre = centre_of(x, attrs.axes);
    const Value squared = variance(x, centre, attrs.axes, attrs.correction);
    const Value y = with_scale(sqrt(intermediate(squared)), sqrt(scale_of(squared)));
    with_gradient(y, {x}, [=](const Value& g, const Value& stored) {
      return by_deviation(g * reciprocal(stored), x, centre, attrs);
    });
    return kept_or_squeezed(y, attrs);
  });
}

OPFUZZ_OPERATOR(reduce_l1, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "The sum of the magnitudes";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    return kept_or_squeezed(sum(abs(x), attrs.axes), attrs);
  });
}

OPFUZZ_OPERATOR(reduce_l2, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "The square root of the sum of the squares";
  op.formula([](const Value& x, const auto& attrs) {
    return kept_or_squeezed(sqrt(intermediate(sum(intermediate(square(x)), attrs.axes))), attrs);
  });
}

OPFUZZ_OPERATOR(argmin, "x[before..., n, after...] -> y: i64", (Int, axis, position()),
                (Flag, keepdims, flag())) {
  op.summary = "The first of equals, and the first NaN wins; the axis is not empty";
  op.types = kNumbers;
  op.dimension("n").min = 1;
  op.formula([](const Value& x, const auto& attrs) {
    // The lowest integer has no negative.
    const Value index = argmax(x.type() == NumberType::integer ? -1 - x : -x, attrs.axis);
    return attrs.keepdims ? index : squeeze(index, {attrs.axis});
  });
}
