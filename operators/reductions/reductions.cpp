#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

/// The formula of a reduction that has `axes` and `keepdims`.
auto reducing(Value (*reduce)(const Value&, const Dims&)) {
  return [reduce](const Value& x, const auto& attrs) {
    const Value reduced = reduce(x, attrs.axes);
    return attrs.keepdims ? reduced : squeeze(reduced, attrs.axes);
  };
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(reduce_sum, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "Over exactly the listed axes; an empty list reduces none";
  op.types = kNumbers;
  op.formula(reducing(sum));
}

OPFUZZ_OPERATOR(reduce_mean, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "The mean of no elements is NaN";
  op.formula(reducing(mean));
}

OPFUZZ_OPERATOR(reduce_max, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "NaN wins; no elements give -inf, or the lowest integer";
  op.follows_shift = true;
  op.types = kNumbers;
  op.formula(reducing(max));
}

OPFUZZ_OPERATOR(reduce_min, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "NaN wins; no elements give inf, or the highest integer";
  op.follows_shift = true;
  op.types = kNumbers;
  op.formula(reducing(min));
}

OPFUZZ_OPERATOR(logsumexp, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "max + log(sum(exp(x - max)))";
  op.formula(reducing(log_sum_exp));
}

OPFUZZ_OPERATOR(argmax, "x[before..., n, after...] -> y: i64", (Int, axis, position()),
                (Flag, keepdims, flag())) {
  op.summary = "The first of equals, and the first NaN wins; the axis is not empty";
  op.types = kNumbers;
  op.dimension("n").min = 1;
  op.formula([](const Value& x, const auto& attrs) {
    const Value index = argmax(x, attrs.axis);
    return attrs.keepdims ? index : squeeze(index, {attrs.axis});
  });
}

OPFUZZ_OPERATOR(cumsum, "x[dims...] -> y", (Int, axis, axis()), (Flag, exclusive, flag()),
                (Flag, reverse, flag())) {
  op.summary = "Running sums, which exclusive starts from 0 and reverse from the far end";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    const int64_t extent = x.shape(attrs.axis);
    if (extent == 0) return x;
    const SliceRange order =
        attrs.reverse ? SliceRange{extent - 1, extent, -1} : SliceRange{0, extent, 1};
    const int64_t shift = attrs.exclusive ? 1 : 0;
    return slice(cumsum(pad(slice(x, attrs.axis, order), attrs.axis, shift, -shift, 0), attrs.axis),
                 attrs.axis, order);
  });
}
