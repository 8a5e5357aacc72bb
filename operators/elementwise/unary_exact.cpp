#include <opfuzz/operators/define.h>

#include <cmath>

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
}

OPFUZZ_OPERATOR(ceil, "x[dims...] -> y") {
  op.summary = "Rounds up";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return ceil(x); });
}

OPFUZZ_OPERATOR(round, "x[dims...] -> y") {
  op.summary = "Ties go to even";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return round(x); });
}

OPFUZZ_OPERATOR(trunc, "x[dims...] -> y") {
  op.summary = "Rounds toward zero";
  op.checks_zero_sign = true;
  op.formula([](const Value& x) { return trunc(x); });
}

OPFUZZ_OPERATOR(sign, "x[dims...] -> y") {
  op.summary = "-1, 0 or 1; NaN gives NaN or 0";
  op.types = kNumbers;
  op.formula([](const Value& x) {
    const Value sign = select(x > 0, 1, select(x < 0, -1, 0));
    return x.type() == NumberType::integer ? sign : any_of(select(is_nan(x), NAN, sign), sign);
  });
}
