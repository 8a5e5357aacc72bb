#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/model/operator.h>

#include <algorithm>
#include <utility>

#include "model/cancellation.h"
#include "model/validation.h"

namespace opfuzz {

void Operator::build(Formula& formula, const Call& call, DType result_dtype,
                     const Numerics& numerics) const {
  formula.reset(call, result_dtype, numerics);
  try {
    record(formula);
    if (numerics.cancellation > 0) admit_cancellation(formula);
    if (is_block(result_dtype)) {
      for (Formula::Output& output : formula.outputs)
        output.shape = stored_shape(result_dtype, output.shape);
    }
  } catch (const FormulaError& error) {
    throw Error(fmt::format("operator '{}': {}", name, error.what()));
  }
}

void Operator::build(Formula& formula, const Call& call, const Numerics& numerics) const {
  require(!call.outputs.empty(), "a call has no outputs");
  build(formula, call, call.outputs[0].dtype, numerics);
}

std::vector<Value> Operator::apply(std::span<const Value> inputs, std::vector<Attribute> attributes,
                                   DType dtype) const {
  if (!steps || inspect)
    throw FormulaError(fmt::format("'{}' has no formula that another can use", name));
  Call call{.attributes = std::move(attributes)};
  for (const Value& input : inputs)
    call.inputs.push_back({.dtype = dtype, .present = input.present(), .shape = input.shape()});
  validate_inputs(*this, call);
  struct Restore {
    DType& place;
    DType outer;
    ~Restore() { place = outer; }
  };
  DType& result_dtype = inputs[0].formula().result_dtype;
  const Restore restore{result_dtype, std::exchange(result_dtype, dtype)};
  return steps(inputs, call);
}

bool Operator::gives_shapes_of(const Call& call, const Numerics& numerics) const {
  Formula formula;
  build(formula, call, numerics);
  return std::ranges::equal(formula.outputs, call.outputs, {}, &Formula::Output::shape,
                            &Operand::shape);
}

bool Operator::has_gradient() const {
  const auto is_real = [](const OperandSpec& spec) { return spec.text.has_gradient(); };
  const auto is_variadic = [](const OperandSpec& spec) { return spec.text.variadic; };
  // A conversion's gradient is a conversion.
  return differentiate != nullptr && !inspect && !tolerance && types.contains(DType::f32) &&
         result_types.empty() && std::ranges::any_of(signature.inputs, is_real) &&
         std::ranges::any_of(signature.outputs, is_real) &&
         !(is_variadic(signature.inputs.back()) && is_variadic(signature.outputs.back()));
}

}  // namespace opfuzz
