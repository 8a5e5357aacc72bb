#include <fmt/format.h>
#include <opfuzz/core/document.h>
#include <opfuzz/core/operator.h>
#include <opfuzz/corpus/case_file.h>

#include <cmath>

namespace opfuzz {
namespace {

constexpr int64_t kMostSpelledOut = 1024;

std::string element_json(DType dtype, uint64_t bits, bool spelled_out) {
  if (!is_float(dtype)) return element_text(dtype, bits);
  if (!spelled_out) return fmt::format("\"{}\"", bits_text(dtype, bits));
  return fmt::format("\"{} = {}\"", bits_text(dtype, bits), element_text(dtype, bits));
}

/// The value that more than half of the elements have, if there is one.
uint64_t majority_candidate(const Elements& values) {
  uint64_t candidate = 0;
  for (int64_t i = 0, lead = 0; i < values.size(); ++i) {
    if (lead == 0) candidate = values.bits(i);
    lead += values.bits(i) == candidate ? 1 : -1;
  }
  return candidate;
}

std::string wrapped_list(const std::vector<std::string>& entries) {
  constexpr size_t kLineLength = 88;
  std::string text;
  size_t line_start = 0;
  for (const std::string& entry : entries) {
    const bool wraps = text.size() - line_start + entry.size() > kLineLength;
    if (!text.empty()) text += wraps ? ",\n           " : ", ";
    if (wraps) line_start = text.size();
    text += entry;
  }
  return "[" + text + "]";
}

std::string values_json(const Elements& values) {
  constexpr int64_t kAlwaysListed = 8;
  const DType dtype = values.dtype();
  const uint64_t fill = majority_candidate(values);
  int64_t exceptions = 0;
  for (int64_t i = 0; i < values.size(); ++i) exceptions += values.bits(i) != fill ? 1 : 0;
  const bool is_compact = values.size() > kAlwaysListed && 2 * exceptions < values.size();
  const bool spelled_out = (is_compact ? exceptions : values.size()) <= kMostSpelledOut;
  std::vector<std::string> entries;
  for (int64_t i = 0; i < values.size(); ++i) {
    if (is_compact && values.bits(i) == fill) continue;
    const std::string element = element_json(dtype, values.bits(i), spelled_out);
    entries.push_back(is_compact ? fmt::format("[{}, {}]", i, element) : element);
  }
  if (!is_compact) return fmt::format("\"values\": {}", wrapped_list(entries));
  return fmt::format("\"fill\": {}, \"except\": {}", element_json(dtype, fill, true),
                     wrapped_list(entries));
}

std::string operand_json(const Operand& operand, const std::string& name, bool is_input) {
  if (!operand.present) return "null";
  std::string text = fmt::format(R"({{"name": {}, "dtype": "{}", "shape": {})", json_text(name),
                                 name_of(operand.dtype), to_string(operand.shape));
  if (!are_dense(operand.shape, operand.strides))
    text += ", \"strides\": " + to_string(operand.strides);
  const Placement& placement = operand.placement;
  if (placement.guard == Guard::back) text += R"(, "guard": "back")";
  if (placement.distance != 0) text += fmt::format(", \"distance\": {}", placement.distance);
  if (placement.byte_offset != 0)
    text += fmt::format(", \"byte_offset\": {}", placement.byte_offset);
  if (operand.alias >= 0) text += fmt::format(", \"alias\": {}", operand.alias);
  if (is_input) text += ",\n         " + values_json(operand.values);
  return text + "}";
}

std::string attribute_json(const AttributeSpec& spec, const Attribute& value) {
  if (spec.kind == AttributeKind::text) return json_text(value.text);
  // JSON has no numbers for these, and many of its readers drop the sign of zero.
  const bool needs_bits =
      !std::isfinite(value.real) || (value.real == 0 && std::signbit(value.real));
  return needs_bits ? element_json(DType::f64, std::bit_cast<uint64_t>(value.real), true)
                    : spec.text_of(value);
}

std::string call_json(const Signature& signature, const Call& call) {
  std::vector<std::string> attributes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    attributes.push_back(
        fmt::format("{}: {}", json_text(spec.name), attribute_json(spec, call.attributes[i])));
  }
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    inputs.push_back(operand_json(call.inputs[i], signature.input_name(i), true));
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    outputs.push_back(operand_json(call.outputs[i], signature.output_name(i), false));
  }
  return fmt::format(
      "    {{\n      \"attributes\": {{{}}},\n{}      \"inputs\": [\n        {}\n      ],\n"
      "      \"outputs\": [\n        {}\n      ]\n    }}",
      fmt::join(attributes, ", "),
      call.poison == Poison::number ? "      \"poison\": \"number\",\n" : "",
      fmt::join(inputs, ",\n        "), fmt::join(outputs, ",\n        "));
}

}  // namespace

std::string case_to_text(const Case& c, std::string_view note) {
  const Signature& signature = find_operator(c.op).signature;
  std::string text =
      fmt::format("{{\n  \"format\": {},\n  \"op\": {},\n", kCaseFormat, json_text(c.op));
  if (!note.empty()) text += fmt::format("  \"note\": {},\n", json_text(note));
  if (c.runs != 1) text += fmt::format("  \"runs\": {},\n", c.runs);
  std::vector<std::string> calls;
  for (const Call& call : c.calls) calls.push_back(call_json(signature, call));
  return text + fmt::format("  \"calls\": [\n{}\n  ]\n}}\n", fmt::join(calls, ",\n"));
}

}  // namespace opfuzz
