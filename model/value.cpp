#include <opfuzz/core/encoding.h>
#include <opfuzz/core/value.h>
#include <opfuzz/core/value_movement.h>

#include <cmath>

namespace opfuzz {
namespace {

template <class... Values>
Value elementwise(Node&& node, const Values&... operands) {
  const Value* first = nullptr;
  bool are_alike = true;
  for (const Value* operand : {&operands...}) {
    require(operand->present(), "a formula uses an input that is absent");
    if (operand->is_constant()) continue;
    if (first == nullptr) first = operand;
    are_alike = are_alike && (first == operand || first->shape() == operand->shape());
  }
  if (first == nullptr)
    throw FormulaError("a formula's step needs an operand that is not a constant");
  Formula& formula = first->formula();
  const auto record = [&](const Shape& shape, int64_t size) -> Value {
    size_t slot = 0;
    ((node.operands[slot++] = are_alike && !operands.is_constant()
                                  ? operands.node()
                                  : operands.node_in(formula, shape)),
     ...);
    node.size = size;
    node.shape = shape;
    return {formula, formula.add(node), shape};
  };
  if (are_alike) return record(first->shape(), formula.nodes[first->node()].size);
  Shape shape = first->shape();
  for (const Value* operand : {&operands...}) {
    if (operand != first && !operand->is_constant())
      shape = broadcast_shapes(shape, operand->shape());
  }
  return record(shape, checked_size(shape));
}

Value apply(Function function, const Value& x) {
  return elementwise({.step = Step::function, .function = function}, x);
}

NumberType type_of(DType dtype) { return is_float(dtype) ? NumberType::real : NumberType::integer; }

bool are_integers(const Value& a, const Value& b) {
  return a.type() == NumberType::integer && b.type() == NumberType::integer;
}

/// Beside a float operand, an index divided by a count is meant as a fraction.
bool stay_integers(const Value& a, const Value& b) {
  return are_integers(a, b) && (a.is_constant() ? b : a).formula().has_integer_operands();
}

/// A divisor as a tensor, since a step cannot take only constants.
Value divisor(const Value& a, const Value& b) {
  return b.is_constant() ? Value(a.formula(), b.node_in(a.formula(), {}), {}) : b;
}

Value of_integers(Step step, const Value& a, const Value& b) {
  if (a.present() && b.present() && !are_integers(a, b))
    throw FormulaError(
        "a shift or a quotient takes integers: cast a real to an integer type first");
  return elementwise({.step = step}, a, b);
}

}  // namespace

Value Value::input(Formula& formula, size_t index) {
  const Operand& operand = formula.call->inputs[index];
  if (!operand.present) return {};
  if (is_block(operand.dtype)) {
    formula.reads_values = true;
    const Value values =
        known(formula, value_shape(operand.dtype, operand.shape), decoded(operand.values));
    formula.decoded_inputs.emplace_back(values.node(), index);
    return values;
  }
  const Node node{.step = Step::input,
                  .type = type_of(operand.dtype),
                  .dtype = operand.dtype,
                  .index = static_cast<int>(index),
                  .size = operand.size(),
                  .shape = operand.shape};
  return {formula, formula.add(node), operand.shape};
}

Value Value::known(Formula& formula, const Shape& shape, Elements values) {
  const Node node{.step = Step::input,
                  .type = type_of(values.dtype()),
                  .dtype = values.dtype(),
                  .index = static_cast<int>(formula.call->inputs.size() + formula.known.size()),
                  .size = shape.product(),
                  .shape = shape};
  formula.known.push_back(std::move(values));
  return {formula, formula.add(node), shape};
}

const Operand& Value::operand() const {
  const Node* node = &formula().nodes[node_];
  while (node->step == Step::reshape) node = &formula_->nodes[node->operands[0]];
  for (const auto& [id, input] : formula_->decoded_inputs) {
    if (node == &formula_->nodes[id]) return formula_->call->inputs[input];
  }
  if (node->step != Step::input || node->index >= std::ssize(formula_->call->inputs))
    throw FormulaError("a formula asks for the operand of a computed value");
  formula_->reads_values = true;
  return formula_->call->inputs[node->index];
}

Formula& Value::formula() const {
  if (formula_ == nullptr)
    throw FormulaError("a formula uses a constant or an absent input as a tensor");
  return *formula_;
}

int Value::node_in(Formula& formula, const Shape& shape) const {
  if (is_constant()) {
    return formula.add({.step = Step::constant,
                        .type = constant_type_,
                        .size = shape.product(),
                        .number = number_,
                        .shape = shape});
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
  if (stay_integers(a, b)) return quotient(a, b);
  if (a.is_constant() && a.number() == 1) return reciprocal(b);
  // The reciprocal's rounding may not happen, so this holds the true quotient as well.
  return a * reciprocal(divisor(a, b));
}

Value lone_quotient(const Value& a, const Value& b) {
  if (stay_integers(a, b)) return quotient(a, b);
  return elementwise({.step = Step::multiply, .keeps_exact = true}, a,
                     elementwise({.step = Step::reciprocal, .keeps_exact = true}, divisor(a, b)));
}

Value kept_exact(const Value& x) {
  Node& node = x.formula().nodes[x.node()];
  if (node.step != Step::add && node.step != Step::subtract && node.step != Step::multiply)
    throw FormulaError("kept_exact takes a sum, a difference or a product");
  node.keeps_exact = true;
  return x;
}

Value product(const Value& a, const Value& b, const Value& c) {
  return elementwise({.step = Step::product}, a, b, c);
}

Value square(const Value& x) { return elementwise({.step = Step::square}, x); }
Value reciprocal(const Value& x) { return elementwise({.step = Step::reciprocal}, x); }
Value abs(const Value& x) { return elementwise({.step = Step::abs}, x); }
Value floor(const Value& x) { return elementwise({.step = Step::floor}, x); }
Value ceil(const Value& x) { return -floor(-x); }
Value trunc(const Value& x) { return elementwise({.step = Step::trunc}, x); }
Value round(const Value& x) { return elementwise({.step = Step::round}, x); }
Value fmod(const Value& a, const Value& b) {
  return are_integers(a, b) ? a - quotient(a, b) * b : elementwise({.step = Step::remainder}, a, b);
}
Value minimum(const Value& a, const Value& b) { return elementwise({.step = Step::minimum}, a, b); }
Value maximum(const Value& a, const Value& b) { return elementwise({.step = Step::maximum}, a, b); }
Value clamp(const Value& x, const Value& low, const Value& high) {
  return minimum(maximum(x, low), high);
}

Value quotient(const Value& a, const Value& b) { return of_integers(Step::quotient, a, b); }
Value shift_left(const Value& x, const Value& count) { return of_integers(Step::shift, x, count); }
Value shift_right(const Value& x, const Value& count) {
  const bool is_literal = count.is_constant() && count.type() == NumberType::integer;
  return shift_left(x, is_literal ? Value(-static_cast<int64_t>(count.number())) : -count);
}

Value cast(DType dtype, const Value& x) {
  if (dtype == DType::boolean) return select(x, 1, 0);
  const Step to_integer = x.type() == NumberType::integer ? Step::wrap : Step::to_integer;
  return elementwise({.step = is_float(dtype) ? Step::to_float : to_integer, .dtype = dtype}, x);
}

Value saturate(DType dtype, const Value& x) {
  if (dtype == DType::boolean) return cast(dtype, x);
  if (is_float(dtype) || x.type() == NumberType::integer) {
    // Infinity stands for the largest i64, which no double holds.
    const double highest = dtype == DType::i64 ? HUGE_VAL : format_of(dtype).max;
    return cast(dtype, clamp(x, lowest_of(dtype), highest));
  }
  return elementwise({.step = Step::to_integer, .dtype = dtype, .saturates = true}, x);
}

Value sqrt(const Value& x) { return apply(Function::sqrt, x); }
Value rsqrt(const Value& x) { return apply(Function::rsqrt, x); }
Value exp(const Value& x) { return apply(Function::exp, x); }
Value shifted_exp(const Value& shifted, const Value& x) {
  return elementwise({.step = Step::function, .function = Function::exp, .keeps_exact = true},
                     shifted, x);
}
Value expm1(const Value& x) { return apply(Function::expm1, x); }
Value log(const Value& x) { return apply(Function::log, x); }
Value log1p(const Value& x) { return apply(Function::log1p, x); }
Value sin(const Value& x) { return apply(Function::sin, x); }
Value cos(const Value& x) { return apply(Function::cos, x); }
Value tanh(const Value& x) { return apply(Function::tanh, x); }
Value erf(const Value& x) { return apply(Function::erf, x); }
Value tan(const Value& x) { return apply(Function::tan, x); }
Value asin(const Value& x) { return apply(Function::asin, x); }
Value acos(const Value& x) { return apply(Function::acos, x); }
Value atan(const Value& x) { return apply(Function::atan, x); }
Value sinh(const Value& x) { return apply(Function::sinh, x); }
Value cosh(const Value& x) { return apply(Function::cosh, x); }
Value asinh(const Value& x) { return apply(Function::asinh, x); }
Value acosh(const Value& x) { return apply(Function::acosh, x); }
Value atanh(const Value& x) { return apply(Function::atanh, x); }
Value log2(const Value& x) { return apply(Function::log2, x); }
Value log10(const Value& x) { return apply(Function::log10, x); }
Value exp2(const Value& x) { return apply(Function::exp2, x); }
Value erfc(const Value& x) { return apply(Function::erfc, x); }
Value atan2(const Value& y, const Value& x) {
  return elementwise({.step = Step::atan2, .function = Function::atan2}, y, x);
}
Value pow(const Value& base, const Value& exponent) {
  const NumberType type = stay_integers(base, exponent) ? NumberType::integer : NumberType::real;
  return elementwise({.step = Step::pow, .type = type, .function = Function::pow}, base, exponent);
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
Value allow(const Value& x, const Allowance& allowance, const Value& times) {
  return elementwise({.step = Step::allow, .allowance = allowance}, x, times);
}
Value with_magnitude(const Value& x, const Value& magnitude) {
  const int node = magnitude.node_in(x.formula(), x.shape());
  x.formula().magnitudes.emplace_back(x.node(), node);
  return x;
}
Value declared(std::string_view name, const Value& result, const Value& argument) {
  return elementwise({.step = Step::declared, .name = name}, result, argument);
}
Value declared(std::string_view name, const Value& result) {
  return elementwise({.step = Step::declared, .name = name}, result);
}
Value stored_as(DType dtype, const Value& x) {
  if (!is_float(dtype)) return any_of(x, cast(dtype, x));
  return elementwise({.step = Step::stored_as, .dtype = dtype}, x);
}
Value limit(const Value& x) { return elementwise({.step = Step::limit}, x); }
Value may_be_skipped(const Value& x) { return elementwise({.step = Step::skippable}, x); }
Value unless_overflow(const Value& result, const Value& witness) {
  return elementwise({.step = Step::unless_overflow}, result, witness);
}
Value unspecified(const Value& like) {
  Formula& formula = like.formula();
  const Node node{
      .step = Step::unspecified, .type = like.type(), .size = like.size(), .shape = like.shape()};
  return {formula, formula.add(node), like.shape()};
}

Value with_scale(const Value& x, const Value& scale) {
  return {x.formula(), x.node(), x.shape(), scale.node_in(x.formula(), x.shape())};
}

Value scale_of(const Value& x) {
  return x.scale_node() < 0 ? abs(x) : Value(x.formula(), x.scale_node(), x.shape());
}

}  // namespace opfuzz
