// Operators whose results are true or false.

#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

Value negated(const Value& a) { return select(a, 0, 1); }
Value both(const Value& a, const Value& b) { return select(a, b, 0); }

Value at_most(const Value& a, const Value& b) {
  const Value not_above = negated(a > b);
  return a.type() == NumberType::integer ? not_above : select(is_nan(maximum(a, b)), 0, not_above);
}

/// Random values are seldom equal, and never next to each other, where a comparison in a narrower
/// type goes wrong. So some elements of one side follow the element that they meet.
void draw_near_ties(Choices& choices, Call& call) {
  const int share = choices.pick({0, 10, 40, 90});
  Choices bulk(choices.bits(4));
  const bool is_first_larger = call.inputs[0].size() >= call.inputs[1].size();
  Operand& follower = call.inputs[is_first_larger ? 0 : 1];
  const Operand& leader = call.inputs[is_first_larger ? 1 : 0];
  const Shape shape = broadcast_shapes(follower.shape, leader.shape);
  const Strides to = broadcast_strides(follower.shape, dense_strides(follower.shape), shape);
  const Strides from = broadcast_strides(leader.shape, dense_strides(leader.shape), shape);
  if (share == 0) return;
  for (const Index& i : indices(shape)) {
    if (!bulk.percent(share)) continue;
    const uint64_t bits = leader.values.bits(offset_of(i, from));
    // The neighbour of an infinity is a signalling NaN.
    const bool is_neighbour = bulk.percent(30) && std::isfinite(decode(leader.dtype, bits));
    follower.values.set_bits(offset_of(i, to), is_neighbour ? bits ^ 1U : bits);
  }
}

void take_pairs(OperatorDraft& op) {
  op.types = kNumbers;
  op.adjust_values = draw_near_ties;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(equal, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a == b; NaN equals nothing, and the two zeros are equal";
  take_pairs(op);
  op.formula([](const Value& a, const Value& b) { return both(at_most(a, b), at_most(b, a)); });
}

OPFUZZ_OPERATOR(not_equal, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a != b, which is true for NaN";
  take_pairs(op);
  op.formula(
      [](const Value& a, const Value& b) { return negated(both(at_most(a, b), at_most(b, a))); });
}

OPFUZZ_OPERATOR(less, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a < b, and false for NaN";
  take_pairs(op);
  op.formula([](const Value& a, const Value& b) { return a < b; });
}

OPFUZZ_OPERATOR(less_equal, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a <= b, and false for NaN";
  take_pairs(op);
  op.formula([](const Value& a, const Value& b) { return at_most(a, b); });
}

OPFUZZ_OPERATOR(greater, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a > b, and false for NaN";
  take_pairs(op);
  op.formula([](const Value& a, const Value& b) { return a > b; });
}

OPFUZZ_OPERATOR(greater_equal, "a[~dims...], b[~dims...] -> y: bool") {
  op.summary = "a >= b, and false for NaN";
  take_pairs(op);
  op.formula([](const Value& a, const Value& b) { return at_most(b, a); });
}

OPFUZZ_OPERATOR(isnan, "x[dims...] -> y: bool") {
  op.summary = "Whether x is NaN, of either kind";
  op.takes_signalling_nans = true;
  op.formula([](const Value& x) { return is_nan(x); });
}

OPFUZZ_OPERATOR(isinf, "x[dims...] -> y: bool", (Flag, detect_negative, flag(true)),
                (Flag, detect_positive, flag(true))) {
  op.summary = "Whether x is an infinity of a sign that is to be detected";
  op.formula([](const Value& x, const auto& attrs) {
    const Value wanted =
        select(x < 0, attrs.detect_negative ? 1 : 0, attrs.detect_positive ? 1 : 0);
    return select(abs(x) < HUGE_VAL, 0, both(negated(is_nan(x)), wanted));
  });
}

OPFUZZ_OPERATOR(logical_and, "a[~dims...], b[~dims...] -> y") {
  op.summary = "Both";
  op.types = {DType::boolean};
  op.formula([](const Value& a, const Value& b) { return both(a, b); });
}

OPFUZZ_OPERATOR(logical_or, "a[~dims...], b[~dims...] -> y") {
  op.summary = "Either or both";
  op.types = {DType::boolean};
  op.formula([](const Value& a, const Value& b) { return select(a, 1, b); });
}

OPFUZZ_OPERATOR(logical_xor, "a[~dims...], b[~dims...] -> y") {
  op.summary = "One but not both";
  op.types = {DType::boolean};
  op.formula([](const Value& a, const Value& b) { return select(a, negated(b), b); });
}

OPFUZZ_OPERATOR(logical_not, "x[dims...] -> y") {
  op.summary = "The opposite";
  op.types = {DType::boolean};
  op.formula([](const Value& x) { return negated(x); });
}
