#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(add, "a[~dims...], b[~dims...] -> y") {
  op.summary = "a + b";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula([](const Value& a, const Value& b) { return with_scale(a + b, maximum(abs(a), abs(b))); });
}
