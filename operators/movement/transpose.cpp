#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(transpose, "x[dims...] -> y", (Ints, perm, permutation())) {
  op.summary = "Axis i of y is axis perm[i] of x";
  op.types = kAllTypes;
  op.formula([](const Value& x, const auto& attrs) { return transpose(x, attrs.perm); });
}
