#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(sqrt, "x[dims...] -> y") {
  op.summary = "Correctly rounded";
  op.checks_zero_sign = true;
  op.hint("x") = {.low = 0};
  op.formula([](const Value& x) { return sqrt(x); });
}

OPFUZZ_OPERATOR(rsqrt, "x[dims...] -> y") {
  op.summary = "1 / sqrt(x)";
  op.hint("x") = {.low = 0};
  op.formula([](const Value& x) { return rsqrt(x); });
}

OPFUZZ_OPERATOR(reciprocal, "x[dims...] -> y") {
  op.summary = "Correctly rounded";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return reciprocal(x); });
}

OPFUZZ_OPERATOR(exp, "x[dims...] -> y") {
  op.summary = "e^x";
  op.formula([](const Value& x) { return exp(x); });
}

OPFUZZ_OPERATOR(expm1, "x[dims...] -> y") {
  op.summary = "e^x - 1";
  op.formula([](const Value& x) { return expm1(x); });
}

OPFUZZ_OPERATOR(log, "x[dims...] -> y") {
  op.summary = "The natural logarithm";
  op.hint("x") = {.low = 0};
  op.formula([](const Value& x) { return log(x); });
}

OPFUZZ_OPERATOR(log1p, "x[dims...] -> y") {
  op.summary = "log(1 + x)";
  op.formula([](const Value& x) { return log1p(x); });
}

OPFUZZ_OPERATOR(sin, "x[dims...] -> y") {
  op.summary = "In radians";
  op.formula([](const Value& x) { return sin(x); });
}

OPFUZZ_OPERATOR(cos, "x[dims...] -> y") {
  op.summary = "In radians";
  op.formula([](const Value& x) { return cos(x); });
}

OPFUZZ_OPERATOR(tanh, "x[dims...] -> y") {
  op.summary = "The hyperbolic tangent";
  op.formula([](const Value& x) { return tanh(x); });
}

OPFUZZ_OPERATOR(erf, "x[dims...] -> y") {
  op.summary = "The error function";
  op.formula([](const Value& x) { return erf(x); });
}
