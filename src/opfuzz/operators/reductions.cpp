#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(reduce_sum, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "Over exactly the listed axes; an empty list reduces none";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    const Value total = sum(x, attrs.axes);
    return attrs.keepdims ? total : squeeze(total, attrs.axes);
  });
}
