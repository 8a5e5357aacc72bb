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

OPFUZZ_OPERATOR(tan, "x[dims...] -> y") {
  op.summary = "In radians";
  op.formula([](const Value& x) { return tan(x); });
}

OPFUZZ_OPERATOR(asin, "x[dims...] -> y") {
  op.summary = "In radians";
  op.hint("x") = {-1, 1};
  op.formula([](const Value& x) { return asin(x); });
}

OPFUZZ_OPERATOR(acos, "x[dims...] -> y") {
  op.summary = "In radians";
  op.hint("x") = {-1, 1};
  op.formula([](const Value& x) { return acos(x); });
}

OPFUZZ_OPERATOR(atan, "x[dims...] -> y") {
  op.summary = "In radians";
  op.formula([](const Value& x) { return atan(x); });
}

OPFUZZ_OPERATOR(sinh, "x[dims...] -> y") {
  op.summary = "The hyperbolic sine";
  op.formula([](const Value& x) { return sinh(x); });
}

OPFUZZ_OPERATOR(cosh, "x[dims...] -> y") {
  op.summary = "The hyperbolic cosine";
  op.formula([](const Value& x) { return cosh(x); });
}

OPFUZZ_OPERATOR(asinh, "x[dims...] -> y") {
  op.summary = "The inverse of sinh";
  op.formula([](const Value& x) { return asinh(x); });
}

OPFUZZ_OPERATOR(acosh, "x[dims...] -> y") {
  op.summary = "The inverse of cosh";
  op.hint("x") = {.low = 1};
  op.formula([](const Value& x) { return acosh(x); });
}

OPFUZZ_OPERATOR(atanh, "x[dims...] -> y") {
  op.summary = "The inverse of tanh";
  op.hint("x") = {-1, 1};
  op.formula([](const Value& x) { return atanh(x); });
}

OPFUZZ_OPERATOR(log2, "x[dims...] -> y") {
  op.summary = "The logarithm to base 2";
  op.hint("x") = {.low = 0};
  op.formula([](const Value& x) { return log2(x); });
}

OPFUZZ_OPERATOR(log10, "x[dims...] -> y") {
  op.summary = "The logarithm to base 10";
  op.hint("x") = {.low = 0};
  op.formula([](const Value& x) { return log10(x); });
}

OPFUZZ_OPERATOR(exp2, "x[dims...] -> y") {
  op.summary = "2^x";
  op.formula([](const Value& x) { return exp2(x); });
}

OPFUZZ_OPERATOR(erfc, "x[dims...] -> y") {
  op.summary = "1 - erf(x), without the cancellation";
  op.formula([](const Value& x) { return erfc(x); });
}

OPFUZZ_OPERATOR(atan2, "a[~dims...], b[~dims...] -> y") {
  op.summary = "The angle of the point (b, a), from -pi to pi";
  op.formula([](const Value& a, const Value& b) { return atan2(a, b); });
}
