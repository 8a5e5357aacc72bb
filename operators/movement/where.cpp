#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(where, "condition[~dims...]: bool, a[~dims...], b[~dims...] -> y") {
  op.summary = "a where the condition holds, and otherwise b";
  op.types = kAllTypes;
  op.formula([](const Value& condition, const Value& a, const Value& b) {
    return select(condition, a, b);
  });
}
