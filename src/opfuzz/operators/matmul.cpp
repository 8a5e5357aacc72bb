#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(matmul, "a[~batch..., m?, k], b[~batch..., k, n?] -> y[batch..., m, n]") {
  op.summary = "NumPy's matmul";
  op.types = kNumbers;
  op.formula([](const Value& a, const Value& b) { return matmul(a, b); });
}
