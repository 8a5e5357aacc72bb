#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(abs, "x[dims...] -> y") {
  op.summary = "The lowest integer stays as it is";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return abs(x); });
}

OPFUZZ_OPERATOR(neg, "x[dims...] -> y") {
  op.summary = "The lowest integer stays as it is";
  op.types = kFloats | kSignedIntegers;
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return -x; });
}

OPFUZZ_OPERATOR(floor, "x[dims...] -> y") {
  op.summary = "Rounds down";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return floor(x); });
  op.differentiate = nullptr;
}

OPFUZZ_OPERATOR(ceil, "x[dims...] -> y") {
  op.summary = "Rounds up";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return ceil(x); });
  op.differentiate = nullptr;
}

OPFUZZ_OPERATOR(round, "x[dims...] -> y") {
  op.summary = "Ties go to even";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return round(x); });
  op.differentiate = nullptr;
}
