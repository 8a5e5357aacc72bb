#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(softmax, "x[dims...] -> y", (Int, axis, axis())) {
  op.summary = "exp(x - max) / sum, along one axis";
  op.formula([](const Value& x, const auto& attrs) { return softmax(x, {attrs.axis}); });
}

OPFUZZ_OPERATOR(log_softmax, "x[dims...] -> y", (Int, axis, axis())) {
  op.summary = "x - max - log(sum(exp(x - max))), along one axis";
  op.formula([](const Value& x, const auto& attrs) { return log_softmax(x, {attrs.axis}); });
}
