#include <fmt/format.h>

#include <cmath>

#include "model/files/npy.h"
#include "reports/export/export.h"

namespace opfuzz {
namespace {

/// float32 holds every value of the floats that NumPy lacks.
std::string numpy_type(DType dtype) {
  if (dtype == DType::boolean) return "bool";
  const int64_t bits = 8 * size_of(dtype);
  if (is_float(dtype)) return fmt::format("float{}", dtype <= DType::f16 ? bits : 32);
  return fmt::format("{}int{}", lowest_of(dtype) < 0 ? "" : "u", bits);
}

std::string real_literal(double value) {
  if (std::isnan(value)) return "nan";
  return value == 0 && std::signbit(value) ? "-0.0" : fmt::format("{}", value);
}

std::string number_literal(DType dtype, uint64_t bits) {
  const long double value = decode(dtype, bits);
  return is_float(dtype) ? real_literal(static_cast<double>(value))
                         : std::to_string(static_cast<int64_t>(value));
}

std::string array_literal(const std::vector<std::string>& entries, DType dtype,
                          const Shape& shape) {
  return fmt::format("np.array([{}], \"{}\").reshape({})", fmt::join(entries, ", "),
                     numpy_type(dtype), to_string(shape));
}

std::string input_line(const std::string& name, const Operand& input) {
  if (!input.present) return fmt::format("        {}: None,\n", source_literal(name));
  std::vector<std::string> entries(input.size());
  for (int64_t i = 0; i < input.size(); ++i)
    entries[i] = number_literal(input.dtype, input.values.bits(i));
  return fmt::format("        {}: {},  # {}{}\n", source_literal(name),
                     array_literal(entries, input.dtype, input.shape), name_of(input.dtype),
                     are_dense(input.shape, input.strides)
                         ? ""
                         : ", passed with the strides " + to_string(input.strides));
}

std::string accepted_lines(const std::string& name, Oracle& oracle, size_t output,
                           const Operand& operand) {
  std::string lines =
      fmt::format("        {}: ({}, [\n", source_literal(name), to_string(operand.shape));
  for (int64_t i = 0; i < operand.size(); ++i) {
    lines += fmt::format("            {},\n",
                         accepted_literal(oracle.acceptance(output, i), operand.dtype));
  }
  return lines + "        ]),\n";
}

std::string attribute_literal(const AttributeSpec& spec, const Attribute& value) {
  if (spec.kind == AttributeKind::text) return source_literal(value.text);
  if (is_real(spec.kind)) return real_literal(value.real);
  if (spec.kind == AttributeKind::flag) return value.ints[0] != 0 ? "True" : "False";
  return is_list(spec.kind) ? to_string(value.ints) : std::to_string(value.ints[0]);
}

}  // namespace

std::string accepted_literal(const Acceptance& acceptance, DType dtype) {
  const auto [has_range, low, high] = accepted_bits(acceptance, dtype);
  std::vector<std::string> ranges;
  if (has_range)
    ranges.push_back(
        fmt::format("({}, {})", number_literal(dtype, low), number_literal(dtype, high)));
  if (acceptance.negative_infinity) ranges.emplace_back("(-inf, -inf)");
  if (acceptance.positive_infinity) ranges.emplace_back("(inf, inf)");
  if (acceptance.nan) ranges.emplace_back("(nan, nan)");
  return fmt::format("[{}]", fmt::join(ranges, ", "));
}

std::string numpy_script(const ExportedCase& exported) {
  const Target& target = *exported.target;
  const Signature& signature = target.op->signature;
  std::string script = fmt::format(
      "# Written by `opfuzz export`. Run the operator on a call's inputs.\n"
      "import numpy as np\nfrom numpy import inf, nan\n\nop = {}\ncalls = [\n",
      source_literal(exported.c.op));
  bool has_intervals = true;
  for (const Call& call : exported.c.calls) {
    Oracle oracle(*target.op, call, target.numerics);
    std::vector<std::string> attributes;
    for (size_t i = 0; i < call.attributes.size(); ++i) {
      const AttributeSpec& spec = signature.attributes[i];
      if (!spec.is_open(call.attributes[i], call.outputs[0].dtype))
        attributes.push_back(source_literal(spec.name) + ": " +
                             attribute_literal(spec, call.attributes[i]));
    }
    script +=
        fmt::format("    {{\"attributes\": {{{}}}, \"inputs\": {{\n", fmt::join(attributes, ", "));
    for (size_t i = 0; i < call.inputs.size(); ++i)
      script += input_line(signature.input_name(i, call.inputs.size()), call.inputs[i]);
    // Without intervals there is nothing to check against, and the inputs are the whole report.
    has_intervals &= !oracle.is_checked();
    if (!oracle.is_checked()) script += "    }, \"accepted\": {\n";
    for (size_t i = 0; i < call.outputs.size() && !oracle.is_checked(); ++i)
      script += accepted_lines(signature.output_name(i), oracle, i, call.outputs[i]);
    script += "    }},\n";
  }
  script += "]\n";
  return has_intervals ? fmt::format("{}\n\n{}\n", script, embedded_source("numpy_check.py"))
                       : script;
}

std::vector<std::pair<std::string, std::string>> npy_files(const ExportedCase& exported) {
  const Target& target = *exported.target;
  const Signature& signature = target.op->signature;
  const std::vector<Call>& calls = exported.c.calls;
  std::vector<std::pair<std::string, std::string>> files;
  for (size_t number = 0; number < calls.size(); ++number) {
    const Call& call = calls[number];
    const std::string folder = calls.size() > 1 ? fmt::format("call{}/", number + 1) : "";
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!call.inputs[i].present) continue;
      files.emplace_back(folder + source_name(signature.input_name(i, call.inputs.size())) + ".npy",
                         npy_bytes(call.inputs[i].shape, call.inputs[i].values));
    }
    Oracle oracle(*target.op, call, target.numerics);
    for (size_t i = 0; i < call.outputs.size() && !oracle.is_checked(); ++i) {
      files.emplace_back(folder + source_name(signature.output_name(i)) + ".expected.npy",
                         npy_bytes(call.outputs[i].shape, oracle.expected(i)));
    }
  }
  return files;
}

}  // namespace opfuzz
