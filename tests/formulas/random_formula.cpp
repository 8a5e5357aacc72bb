#include "random_formula.h"

#include <fmt/format.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>
#include <opfuzz/generators/values.h>

#include <algorithm>
#include <cmath>

#include "model/profile.h"

namespace opfuzz::test {
namespace {

using enum DType;

DType draw_float_type(Choices& choices) {
  return choices.pick({f32, f32, f32, f32, f16, f16, bf16, f64, f8e4m3, f8e5m2});
}

DType draw_integer_type(Choices& choices) { return choices.pick({i8, u8, i32, i32, i64}); }

DType draw_type(Choices& choices) {
  return choices.percent(50) ? draw_float_type(choices) : draw_integer_type(choices);
}

std::string draw_profile(Choices& choices) {
  std::string profile;
  const auto maybe = [&](int percent, std::initializer_list<const char*> lines) {
    if (choices.percent(percent)) profile += fmt::format("{}\n", choices.pick(lines));
  };
  maybe(20, {"compute = 'f16'", "compute = 'bf16'", "compute = 'f32'", "compute = 'f64'"});
  maybe(15, {"accumulate = 'f16'", "accumulate = 'bf16'", "accumulate = 'f64'"});
  maybe(15, {"flush_subnormals = ['f32']", "flush_subnormals = ['f16']",
             "flush_subnormals = ['f32', 'f16', 'bf16']"});
  maybe(10, {"rounding = 'any'"});
  maybe(10, {"matmul_inputs = 'tf32'", "matmul_inputs = 'bf16'", "matmul_inputs = 'f16'"});
  maybe(3, {"nan = 'unspecified'", "infinity = 'unspecified'"});
  maybe(10, {"functions = { exp = { ulp = 99, abs = 1e-6 }, div.ulp = 2.5, sigmoid.ulp = 9 }",
             "functions = { sqrt.ulp = 3, log.abs = 1e-5, exp = { ulp = 3, ulp_per_x = 2 } }"});
  maybe(15, {"means = 'running'"});
  maybe(3, {"cancellation = 8"});
  return profile;
}

/// Hostile values soon make a formula's results NaN, so most are moderate.
Operand draw_input(Choices& choices, DType dtype, const Shape& shape) {
  if (choices.percent(35))
    return dense_operand(shape, draw_values(choices, dtype, shape.product()));
  const bool is_whole = !is_float(dtype) || choices.percent(30);
  const double high = is_float(dtype) ? choices.pick({1, 4}) : choices.pick({3, 100});
  const double low = choices.percent(30) ? 0 : -high;
  Elements values(dtype, shape.product());
  for (int64_t i = 0; i < values.size(); ++i) {
    const double value = low + (high - low) * choices.fraction();
    values.set(i, is_whole ? std::round(value) : value);
  }
  return dense_operand(shape, values);
}

/// Records steps on values that all broadcast to [rows, columns].
class Recorder {
 public:
  Recorder(Formula& formula, uint64_t seed) : choices_(seed) {
    for (size_t i = 0; i < 3; ++i) values_.push_back(Value::input(formula, i));
    weights_ = Value::input(formula, 3);
  }

  Value record() {
    for (int64_t steps = choices_.between(1, 8); steps > 0; --steps) values_.push_back(step());
    return values_.back();
  }

 private:
  /// Mostly the latest, so that steps build on each other.
  Value tensor() { return choices_.percent(60) ? values_.back() : choices_.pick_from(values_); }

  Value operand() {
    if (choices_.percent(75)) return choices_.pick_from(values_);
    if (choices_.percent(40)) return choices_.pick({0, 1, -1, 2, 3, 255, 1 << 24 | 1});
    return choices_.pick({0.0, 0.25, 0.1, -1.5, 2.0, 1e-5, 1e4, 1e30, -HUGE_VAL});
  }

  Value as_integer(const Value& x) {
    return x.type() == NumberType::integer ? x : saturate(draw_integer_type(choices_), x);
  }

  Value step() {
    const Value x = tensor();
    const Value y = operand();
    const Value z = operand();
    switch (choices_.weighted({30, 12, 10, 8, 12, 7, 7, 14})) {
      case 0: return arithmetic(x, y, z);
      case 1: return function(x, y);
      case 2: return choice(x, y, z);
      case 3: return latitude(x, y);
      case 4: return conversion(x);
      case 5: return on_integers(as_integer(x));
      case 6: return movement(x, y);
      default: return reduction(x, y);
    }
  }

  Value arithmetic(const Value& x, const Value& y, const Value& z) {
    switch (choices_.weighted({4, 4, 5, 2, 1, 1, 1, 2})) {
      case 0: return x + y;
      case 1: return choices_.percent(50) ? x - y : y - x;
      case 2: return x * y;
      case 3: return choices_.percent(50) ? x / y : y / x;
      case 4: return lone_quotient(x, y);
      case 5: return product(x, y, z);
      case 6: return square(x);
      default: return choices_.pick<Unary>({operator-, abs, floor, ceil, round, trunc})(x);
    }
  }

  Value function(const Value& x, const Value& y) {
    if (choices_.percent(8)) return pow(x, y);
    if (choices_.percent(10)) return choices_.percent(50) ? atan2(x, y) : fmod(x, y);
    if (choices_.percent(30))
      return choices_.pick<Unary>(
          {tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh, log2, log10, exp2, erfc})(x);
    return choices_.pick<Unary>(
        {reciprocal, sqrt, rsqrt, exp, exp, expm1, log, log1p, sin, cos, tanh, erf})(x);
  }

  Value choice(const Value& x, const Value& y, const Value& z) {
    switch (choices_.below(6)) {
      case 0: return minimum(x, y);
      case 1: return maximum(y, x);
      case 2: return x < y;
      case 3: return select(x, y, z);
      case 4: return select(x > y, z, x);
      default: return select(is_nan(x), y, x);
    }
  }

  Value latitude(const Value& x, const Value& y) {
    switch (choices_.below(8)) {
      case 0: return any_of(x, y);
      case 1: return allow(x, {.roundings = 2, .calls = choices_.below(2), .is_result = true});
      case 2: return declared("sigmoid", x);
      case 3: return stored_as(draw_type(choices_), x);
      case 4: return limit(x);
      case 5: return may_be_skipped(x);
      case 6: return unless_overflow(x, y);
      default: return select(x > y, x, unspecified(x));
    }
  }

  Value conversion(const Value& x) {
    const DType dtype = choices_.percent(4) ? boolean : draw_type(choices_);
    return choices_.percent(60) ? cast(dtype, x) : saturate(dtype, x);
  }

  Value on_integers(const Value& x) {
    const Value y = choices_.percent(50) ? as_integer(choices_.pick_from(values_))
                                         : Value(choices_.pick({0, 1, 3, -2, 31, 63, 64}));
    return choices_.pick({quotient, shift_left, shift_right})(x, y);
  }

  Value movement(const Value& x, const Value& y) {
    const int64_t axis = choices_.below(2);
    const int64_t extent = x.shape(axis);
    if (x.size() == 0) return x;
    switch (choices_.below(3)) {
      case 0: return slice(x, axis, {extent - 1, extent, -1});
      case 1: return reshape(transpose(x, {1, 0}), x.shape());
      default: return pad(broadcast_to(x, broadcast_shapes(x.shape(), y.shape())), axis, 1, -1, y);
    }
  }

  Value reduction(const Value& x, const Value& y) {
    const int64_t axis = choices_.percent(70) ? 1 : 0;
    const Dims axes = choices_.percent(15) ? Dims{0, 1} : Dims{axis};
    const Value rows = broadcast_to(x, {x.shape(0), weights_.shape(1)});
    switch (choices_.weighted({6, 1, 1, 3})) {
      case 0:
        return choices_.pick<Value (*)(const Value&, const Dims&)>({sum, sum, mean, max, min})(
            x, axes);
      case 1: return x.shape(axis) == 0 ? x : argmax(x, axis);
      case 2: return cumsum(x, axis);
      default: break;
    }
    const bool adds = choices_.percent(40) && (y.is_constant() || y.shape(0) == x.shape(0));
    const Value right = choices_.percent(70) ? weights_ : weights_ * sum(x, {0});
    return contract(rows, right, adds ? y : Value());
  }

  using Unary = Value (*)(const Value&);

  Choices choices_;
  std::vector<Value> values_;
  Value weights_;  ///< [columns, columns]
};

}  // namespace

RandomFormula::RandomFormula(uint64_t seed)
    : op("random", "a[~m, ~n], b[m, n], c[m, n], weights[n, n] -> y") {
  Choices choices(Choices::mix(seed));
  profile = draw_profile(choices);
  numerics = parse_numerics(profile);

  // A few are larger than the evaluator's blocks, and a few are empty.
  const int64_t rows = choices.percent(1) ? 30 : choices.between(1, 3);
  const int64_t columns = choices.percent(1) ? 0 : choices.log_between(1, 40);
  const int integer_percent = choices.pick({0, 0, 0, 30, 60, 100});
  const DType usual = draw_float_type(choices);
  const auto draw_operand_type = [&] {
    if (choices.percent(integer_percent)) return draw_integer_type(choices);
    return choices.percent(90) ? usual : draw_float_type(choices);
  };
  const Shape third = choices.pick<Shape>({{rows, columns}, {1, columns}, {rows, 1}, {1, 1}});
  for (const Shape& shape :
       {third, Shape{rows, columns}, Shape{rows, columns}, Shape{columns, columns}}) {
    const DType dtype = draw_operand_type();
    call.inputs.push_back(draw_input(choices, dtype, shape));
  }
  op.record = [steps = choices.bits()](Formula& formula) {
    const Value y = Recorder(formula, steps).record();
    formula.outputs.push_back({y.node(), y.scale_node(), y.shape()});
  };
  const DType result = draw_operand_type();
  Formula formula;
  op.build(formula, call, result);
  call.outputs = {dense_operand(result, formula.outputs[0].shape)};
}

std::string RandomFormula::describe() const {
  Formula formula;
  op.build(formula, call);
  std::string text = fmt::format("{}result: {}, node {}\n", profile, name_of(formula.result_dtype),
                                 formula.outputs[0].node);
  for (int id = 0; const Node& node : formula.nodes) {
    text +=
        fmt::format("{}: {}({}) {}{}", id++, name_of(node.step),
                    fmt::join(node.operands.begin(), std::ranges::find(node.operands, -1), ", "),
                    node.type == NumberType::integer ? "integer" : "real", to_string(node.shape));
    if (node.step == Step::constant) text += fmt::format(" {}", node.number);
    if (node.step == Step::function) text += fmt::format(" {}", name_of(node.function));
    if (node.dtype != f32) text += fmt::format(" {}", name_of(node.dtype));
    for (int64_t i = 0; node.step == Step::input && i < node.size; ++i)
      text += " " + element_text(node.dtype, formula.values(node).bits(i));
    text += '\n';
  }
  return text;
}

}  // namespace opfuzz::test
