
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

bool holds(const Elements& values, long double wanted) {
  const uint64_t bits = encode(values.dtype(), wanted);
  for (int64_t i = 0; i < values.size(); ++i) {
    if (values.bits(i) == bits) return true;
  }
  return false;
}

/// Whether processors trap on dividing these integers by -1.
bool overflows_when_negated(const Operand& a) {
  return lowest_of(a.dtype) < 0 && holds(a.values, lowest_of(a.dtype));
}

void require_divisible(const Value& a, const Value& b) {
  if (is_float(a.result_dtype())) return;
  const Elements& divisors = b.operand().values;
  require(!holds(divisors, 0), "an integer is divided by zero");
  require(!overflows_when_negated(a.operand()) || !holds(divisors, -1),
          "an integer division may overflow");
}

void make_divisible(Choices& /*choices*/, Call& call) {
  Elements& divisors = call.inputs[1].values;
  if (is_float(divisors.dtype())) return;
  const uint64_t forbidden =
      overflows_when_negated(call.inputs[0]) ? encode(divisors.dtype(), -1) : 0;
  for (int64_t i = 0; i < divisors.size(); ++i) {
    if (divisors.bits(i) == 0 || divisors.bits(i) == forbidden) divisors.set_bits(i, 3);
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(add, "a[~dims...], b[~dims...] -> y") {
  op.summary = "a + b";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula(
      [](const Value& a, const Value& b) { return with_scale(a + b, maximum(abs(a), abs(b))); });
}

OPFUZZ_OPERATOR(sub, "a[~dims...], b[~dims...] -> y") {
  op.summary = "a - b";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula(
      [](const Value& a, const Value& b) { return with_scale(a - b, maximum(abs(a), abs(b))); });
}

OPFUZZ_OPERATOR(mul, "a[~dims...], b[~dims...] -> y") {
  op.summary = "a * b";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula([](const Value& a, const Value& b) { return a * b; });
}

OPFUZZ_OPERATOR(div, "a[~dims...], b[~dims...] -> y") {
  op.summary = "Integers divide toward zero, and never by 0, nor the lowest by -1";
  op.types = kNumbers;
  op.checks_zero_sign = true;
  op.formula([](const Value& a, const Value& b) {
    require_divisible(a, b);
    return with_gradient(lone_quotient(a, b), {a, b}, [=](const Value& g, const Value& y) {
      // Dividing by b * b does not pass, since that overflows where the gradient is ordinary.
      const Value inverse = 1 / b;
      return std::vector{g * inverse, -g * any_of(a * inverse * inverse, y * inverse)};
    });
  });
  op.adjust_values = make_divisible;
}

OPFUZZ_OPERATOR(mod, "a[~dims...], b[~dims...] -> y", (Flag, fmod, flag())) {
  op.summary = "The remainder with the sign of b, or with fmod that of a";
  op.types = kNumbers;
  op.formula([](const Value& a, const Value& b, const auto& attrs) {
    require_divisible(a, b);
    const Value rest = fmod(a, b);
    return attrs.fmod ? rest : select(select(b < 0, rest > 0, rest < 0), rest + b, rest);
  });
  op.adjust_values = make_divisible;
}

OPFUZZ_OPERATOR(pow, "a[~dims...], b[~dims...] -> y") {
  op.summary = "As C's pow; an integer exponent is from 0 to 63";
  op.types = kFloats | DTypeSet{DType::i64, DType::i32};
  op.hint("a") = {.low = 0};
  op.formula([](const Value& a, const Value& b) {
    const Elements& exponents = b.operand().values;
    for (int64_t i = 0; !is_float(a.result_dtype()) && i < exponents.size(); ++i) {
      require(exponents.bits(i) < 64, "an integer exponent is negative or above 63");
    }
    return pow(a, b);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Elements& exponents = call.inputs[1].values;
    if (is_float(exponents.dtype())) {
      // Kernels have fast paths for these.
      if (choices.percent(25))
        exponents.fill_bits(
            encode(exponents.dtype(), choices.pick({0.0, 1.0, 2.0, 3.0, 0.5, -0.5, -1.0, -2.0})));
      return;
    }
    const uint64_t count = choices.pick({4, 8, 64});
    for (int64_t i = 0; i < exponents.size(); ++i) exponents.set_bits(i, exponents.bits(i) % count);
  };
}

OPFUZZ_OPERATOR(maximum, "a[~dims...], b[~dims...] -> y") {
  op.summary = "NaN wins";
  op.follows_shift = true;
  op.types = kNumbers;
  op.formula([](const Value& a, const Value& b) { return maximum(a, b); });
}

OPFUZZ_OPERATOR(minimum, "a[~dims...], b[~dims...] -> y") {
  op.summary = "NaN wins";
  op.follows_shift = true;
  op.types = kNumbers;
  op.formula([](const Value& a, const Value& b) { return minimum(a, b); });
}
