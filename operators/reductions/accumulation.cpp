#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(add_sum, "x[before..., n, after...], total[before..., after...]: to -> y",
                (Int, axis, position()), (Flag, squares, flag()),
                (Real, scale, real({1, 1, 0.5F}, 0.01F, 2))) {
  op.summary =
      "total + scale * the sum of x, or of its squares, along axis; integers are not scaled";
  op.types = kNumbers;
  op.formula([](const Value& x, const Value& total, const auto& attrs) {
    const Value terms = attrs.squares ? square(x) : x;
    const Value first = reshape(total, x.shape().with(attrs.axis, 1));
    // The total may start the accumulator, and so go through every addition.
    const auto joined = [&](const Value& others) {
      return sum(concat(std::array{first, others}, attrs.axis), {attrs.axis});
    };
    if (attrs.scale == 1 || !is_float(x.result_dtype()))
      return squeeze(joined(terms), {attrs.axis});
    const Value each = joined(terms * attrs.scale);
    return squeeze(
        with_scale(any_of(each, first + sum(terms, {attrs.axis}) * attrs.scale), scale_of(each)),
        {attrs.axis});
  });
}
