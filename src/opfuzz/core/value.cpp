#include <opfuzz/core/value.h>
#include <opfuzz/core/value_movement.h>

namespace opfuzz {
namespace {

template <class... Values>
Value elementwise(Node node, const Values&... operands) {
  const Value* first = nullptr;
  bool are_alike = true;
  for (const Value* operand : {&operands...}) {
    require(operand->present(), "a formula uses an input that is absent");
    if (operand->is_constant()) continue;
    if (first == nullptr) first = operand;
    are_alike = are_alike && (first == operand || first->shape() == operand->shape());
  }
  if (first == nullptr) throw Error("a formula's step needs an operand that is not a constant");
  Formula& formula = first->formula();
  const auto record = [&](const Shape& shape, int64_t size) -> Value {
    size_t slot = 0;
    ((node.operands[slot++] = are_alike && !operands.is_constant()
                                  ? operands.node()
                                  : operands.node_in(formula, shape)),
     ...);
    node.size = size;
    return {formula, formula.add(node), shape};
  };
  if (are_alike) return record(first->shape(), formula.nodes[first->node()].size);
  Shape shape;
  ((shape = broadcast_shapes(shape, operands.shape())), ...);
  return record(shape, checked_size(shape));
}

Value apply(Function function, const Value& x) {
  return elementwise({.step = Step::function, .function = function}, x);
}

}  // namespace

Value Value::input(Formula& formula, size_t index) {
  const Operand& operand = formula.call->inputs[index];
  if (!operand.present) return {};
  const Node node{.step = Step::input,
                  .dtype = operand.dtype,
                  .index = static_cast<int>(index),
                  .size = operand.size()};
  return {formula, formula.add(node), operand.shape};
}

Value Value::known(Formula& formula, const Shape& shape, Elements values) {
  const Node node{.step = Step::input,
                  .dtype = values.dtype(),
                  .index = static_cast<int>(formula.call->inputs.size() + formula.known.size()),
                  .size = values.size()};
  formula.known.push_back(std::move(values));
  return {formula, formula.add(node), shape};
}

const Operand& Value::operand() const {
  const Node& node = formula().nodes[node_];
  if (node.step != Step::input || node.index >= std::ssize(formula_->call->inputs))
    throw Error("a formula asks for the operand of a computed value");
  formula_->reads_values = true;
  return formula_->call->inputs[node.index];
}

Formula& Value::formula() const {
  if (formula_ == nullptr) throw Error("a formula uses a constant or an absent input as a tensor");
  return *formula_;
}

int Value::node_in(Formula& formula, const Shape& shape) const {
  if (is_constant()) {
    return formula.add({.step = Step::constant, .size = shape.product(), .number = number_});
  }
  return shape == shape_ ? node_ : broadcast_to(Value(formula, node_, shape_), shape).node();
}

Value operator-(const Value& x) { return elementwise({.step = Step::negate}, x); }
Value operator+(const Value& a, const Value& b) { return elementwise({.step = Step::add}, a, b); }
Value operator-(const Value& a, const Value& b) {
  return elementwise({.step = Step::subtract}, a, b);
}
Value operator*(const Value& a, const Value& b) {
  return elementwise({.step = Step::multiply}, a, b);
}

Value operator/(const Value& a, const Value& b) {
  Formula& formula = (a.is_constant() ? b : a).formula();
  if (formula.is_integer()) return elementwise({.step = Step::quotient}, a, b);
  if (a.is_constant() && a.number() == 1) return reciprocal(b);
  // The reciprocal's rounding may not happen, so this holds the true quotient as well.
  return a * reciprocal(b.is_constant() ? Value(formula, b.node_in(formula, {}), {}) : b);
}

Value lone_quotient(const Value& a, const Value& b) {
  if (a.formula().is_integer()) return a / b;
  return elementwise({.step = Step::multiply, .keeps_exact = true}, a,
                     elementwise({.step = Step::reciprocal, .keeps_exact = true}, b));
}

Value product(const Value& a, const Value& b, const Value& c) {
  return a.formula().is_integer() ? a * b * c : elementwise({.step = Step::product}, a, b, c);
}

Value square(const Value& x) { return elementwise({.step = Step::square}, x); }
Value reciprocal(const Value& x) { return elementwise({.step = Step::reciprocal}, x); }
Value abs(const Value& x) { return elementwise({.step = Step::abs}, x); }
Value floor(const Value& x) { return elementwise({.step = Step::floor}, x); }
Value ceil(const Value& x) { return -floor(-x); }
Value trunc(const Value& x) { return elementwise({.step = Step::trunc}, x); }
Value round(const Value& x) { return elementwise({.step = Step::round}, x); }
Value minimum(const Value& a, const Value& b) { return elementwise({.step = Step::minimum}, a, b); }
Value maximum(const Value& a, const Value& b) { return elementwise({.step = Step::maximum}, a, b); }
Value clamp(const Value& x, const Value& low, const Value& high) {
  return minimum(maximum(x, low), high);
}

Value sqrt(const Value& x) { return apply(Function::sqrt, x); }
Value rsqrt(const Value& x) { return apply(Function::rsqrt, x); }
Value exp(const Value& x) { return apply(Function::exp, x); }
Value expm1(const Value& x) { return apply(Function::expm1, x); }
Value log(const Value& x) { return apply(Function::log, x); }
Value log1p(const Value& x) { return apply(Function::log1p, x); }
Value sin(const Value& x) { return apply(Function::sin, x); }
Value cos(const Value& x) { return apply(Function::cos, x); }
Value tanh(const Value& x) { return apply(Function::tanh, x); }
Value erf(const Value& x) { return apply(Function::erf, x); }
Value pow(const Value& base, const Value& exponent) {
  return elementwise({.step = Step::pow, .function = Function::pow}, base, exponent);
}

Value operator<(const Value& a, const Value& b) { return elementwise({.step = Step::less}, a, b); }
Value operator>(const Value& a, const Value& b) { return b < a; }
Value is_nan(const Value& x) { return select(abs(x) > -1, 0, 1); }
Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  return elementwise({.step = Step::select}, condition, if_true, if_false);
}

Value any_of(const Value& first, const Value& second) {
  return elementwise({.step = Step::any_of}, first, second);
}
Value allow(const Value& x, const Allowance& allowance) {
  return elementwise({.step = Step::allow, .allowance = allowance}, x);
}
Value declared(std::string_view name, const Value& x) {
  return elementwise({.step = Step::declared, .name = name}, x);
}
Value stored_as(DType dtype, const Value& x) {
  return elementwise({.step = Step::stored_as, .dtype = dtype}, x);
}
Value limit(const Value& x) { return elementwise({.step = Step::limit}, x); }
Value may_be_skipped(const Value& x) { return elementwise({.step = Step::skippable}, x); }
Value unless_overflow(const Value& result, const Value& witness) {
  return elementwise({.step = Step::unless_overflow}, result, witness);
}
Value unspecified(const Value& like) {
  Formula& formula = like.formula();
  return {formula, formula.add({.step = Step::unspecified, .size = like.size()}), like.shape()};
}

Value with_scale(const Value& x, const Value& scale) {
  return {x.formula(), x.node(), x.shape(), scale.node_in(x.formula(), x.shape())};
}

Value scale_of(const Value& x) {
  return x.scale_node() < 0 ? abs(x) : Value(x.formula(), x.scale_node(), x.shape());
}

}  // namespace opfuzz
