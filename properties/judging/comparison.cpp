#include <fmt/format.h>
#include <opfuzz/core/value.h>
#include <opfuzz/properties/comparison.h>

#include "model/attribute_field.h"
#include "model/validation.h"

namespace opfuzz {
namespace {

const Operator& identity() {
  static const Operator op = [] {
    Operator copy("expected", "expected[dims...] -> actual");
    copy.checks_zero_sign = true;
    copy.record = [](Formula& formula) {
      const Value expected = Value::input(formula, 0);
      formula.outputs.push_back({expected.node(), -1, expected.shape()});
    };
    return copy;
  }();
  return op;
}

Mismatch compare(const Operator& op, const Call& call, const Numerics& numerics,
                 const Operand& actual, size_t output, MismatchRules rules = {}) {
  const Operand& wanted = call.outputs.at(output);
  if (actual.shape != wanted.shape || actual.dtype != wanted.dtype) {
    throw Error(fmt::format("the actual tensor is {}{}, but should be {}{}", name_of(actual.dtype),
                            to_string(actual.shape), name_of(wanted.dtype),
                            to_string(wanted.shape)));
  }
  return find_mismatch(op, call, numerics, output, actual.values, rules);
}

/// The expected values may round to a float type. In an integer type they would wrap, or be free.
void require_comparable(const Operand& expected, DType actual) {
  if (is_float(actual) || expected.dtype == actual) return;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const long double value = expected.values.value(i);
    if (rounded_to(actual, value) == value) continue;
    throw Error(fmt::format("the actual tensor is {}, which cannot hold the expected {} at {}",
                            name_of(actual), element_text(expected.dtype, expected.values.bits(i)),
                            to_string(unravel(i, expected.shape))));
  }
}

}  // namespace

Call make_call(const std::string& op_name, std::vector<Operand> inputs, std::string_view attributes,
               DType result_dtype) {
  const Operator& op = find_operator(op_name);
  const Signature& signature = op.signature;
  const Document document = Document::from_toml(attributes, "attributes");
  const Table table(document.root(), signature.attribute_names());
  Call call{.inputs = std::move(inputs)};
  while (call.inputs.size() < signature.inputs.size() &&
         signature.input(call.inputs.size()).text.optional) {
    call.inputs.push_back({.present = false});
  }
  for (const AttributeSpec& spec : signature.attributes) {
    call.attributes.push_back(read_attribute(table, spec, result_dtype));
    double& real = call.attributes.back().real;
    if (spec.kind == AttributeKind::element && !call.inputs.empty())
      real = static_cast<double>(rounded_to(call.inputs[0].dtype, real));
  }
  validate_inputs(op, call);
  const DType dtype = call.inputs[0].dtype;
  Formula formula;
  op.build(formula, call, result_dtype);
  for (const Formula::Output& output : formula.outputs) {
    call.outputs.push_back(
        dense_operand(signature.output(call.outputs.size()).text.dtype(dtype, dtype, result_dtype),
                      output.shape));
  }
  return call;
}

Mismatch compare_with_operator(const std::string& op, const Call& call, const Numerics& numerics,
                               const Operand& actual, size_t output) {
  return compare(find_operator(op), call, numerics, actual, output);
}

Mismatch compare_with_expected(const Operand& expected, const Numerics& numerics,
                               const Operand& actual) {
  require_comparable(expected, actual.dtype);
  const Call call{.inputs = {expected}, .outputs = {dense_operand(actual.dtype, expected.shape)}};
  Mismatch mismatch = compare(identity(), call, numerics, actual, 0,
                              {.rejects_nan = !numerics.equal_nan.value_or(true)});
  // Tensors that agree without the tolerance owe nothing to its width.
  if (mismatch.count == 0 && mismatch.bounded < actual.size() &&
      compare(identity(), call, {.zero_sign_unspecified = true}, actual, 0, {1}).count == 0)
    mismatch.bounded = actual.size();
  return mismatch;
}

}  // namespace opfuzz
