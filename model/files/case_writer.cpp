#include <fmt/format.h>
#include <opfuzz/model/operator.h>

#include <cmath>

#include "core/document.h"
#include "model/files/case_file.h"

namespace opfuzz {
namespace {

constexpr int64_t kMostSpelledOut = 1024;

std::string element_json(DType dtype, uint64_t bits, bool spelled_out) {
  if (!is_float(dtype)) return element_text(dtype, bits);
  if (!spelled_out) return '"' + bits_text(dtype, bits) + '"';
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

// The functions below append to one text, since a large case runs to a hundred megabytes.

/// Writes the entries of a JSON list, and breaks them into lines.
class WrappedList {
 public:
  explicit WrappedList(std::string& text) : text_(text), start_(text.size()), line_start_(start_) {}

  void add(std::string_view entry) {
    constexpr size_t kLineLength = 88;
    const bool wraps = text_.size() - line_start_ + entry.size() > kLineLength;
    if (text_.size() > start_) text_ += wraps ? ",\n           " : ", ";
    if (wraps) line_start_ = text_.size();
    text_ += entry;
  }

 private:
  std::string& text_;
  size_t start_;
  size_t line_start_;
};

void write_values(const Elements& values, std::string& text) {
  constexpr int64_t kAlwaysListed = 8;
  const DType dtype = values.dtype();
  const uint64_t fill = majority_candidate(values);
  int64_t exceptions = 0;
  for (int64_t i = 0; i < values.size(); ++i) exceptions += values.bits(i) != fill ? 1 : 0;
  const bool is_compact = values.size() > kAlwaysListed && 2 * exceptions < values.size();
  const bool spelled_out = (is_compact ? exceptions : values.size()) <= kMostSpelledOut;
  text += is_compact ? fmt::format(R"("fill": {}, "except": [)", element_json(dtype, fill, true))
                     : R"("values": [)";
  WrappedList list(text);
  for (int64_t i = 0; i < values.size(); ++i) {
    if (is_compact && values.bits(i) == fill) continue;
    std::string element = element_json(dtype, values.bits(i), spelled_out);
    if (is_compact) element = fmt::format("[{}, {}]", i, element);
    list.add(element);
  }
  text += ']';
}

void write_operand(const Operand& operand, const std::string& name, bool is_input,
                   std::string& text) {
  if (!operand.present) {
    text += "null";
    return;
  }
  text += fmt::format(R"({{"name": {}, "dtype": "{}", "shape": {})", json_text(name),
                      name_of(operand.dtype), to_string(operand.shape));
  if (!are_dense(operand.shape, operand.strides))
    text += ", \"strides\": " + to_string(operand.strides);
  const Placement& placement = operand.placement;
  if (placement.guard == Guard::back) text += R"(, "guard": "back")";
  if (placement.distance != 0) text += fmt::format(", \"distance\": {}", placement.distance);
  if (placement.byte_offset != 0)
    text += fmt::format(", \"byte_offset\": {}", placement.byte_offset);
  if (operand.alias >= 0) text += fmt::format(", \"alias\": {}", operand.alias);
  if (!operand.needs_gradient) text += ", \"gradient\": false";
  if (is_input) write_values(operand.values, text += ",\n         ");
  text += '}';
}

std::string attribute_json(const AttributeSpec& spec, const Attribute& value) {
  if (spec.kind == AttributeKind::text) return json_text(value.text);
  // JSON has no numbers for these, and many of its readers drop the sign of zero.
  const bool needs_bits =
      !std::isfinite(value.real) || (value.real == 0 && std::signbit(value.real));
  return needs_bits ? element_json(DType::f64, std::bit_cast<uint64_t>(value.real), true)
                    : spec.text_of(value);
}

void write_call(const Signature& signature, const Call& call, std::string& text) {
  std::vector<std::string> attributes;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    if (spec.is_open(call.attributes[i], call.outputs[0].dtype)) continue;
    attributes.push_back(
        fmt::format("{}: {}", json_text(spec.name), attribute_json(spec, call.attributes[i])));
  }
  text += fmt::format("    {{\n      \"attributes\": {{{}}},\n", fmt::join(attributes, ", "));
  if (call.poison == Poison::number) text += "      \"poison\": \"number\",\n";
  text += "      \"inputs\": [";
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    text += i == 0 ? "\n        " : ",\n        ";
    write_operand(call.inputs[i], signature.input_name(i, call.inputs.size()), true, text);
  }
  text += "\n      ],\n      \"outputs\": [";
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    text += i == 0 ? "\n        " : ",\n        ";
    write_operand(call.outputs[i], signature.output_name(i), false, text);
  }
  text += "\n      ]\n    }";
}

}  // namespace

std::string case_to_text(const Case& c, std::string_view note) {
  const Signature& signature = find_operator(c.op).signature;
  std::string text =
      fmt::format("{{\n  \"format\": {},\n  \"op\": {},\n", kCaseFormat, json_text(c.op));
  if (!note.empty()) text += fmt::format("  \"note\": {},\n", json_text(note));
  if (c.runs != 1) text += fmt::format("  \"runs\": {},\n", c.runs);
  if (c.judges_accuracy) text += "  \"accuracy\": true,\n";
  // Enough for f32, the usual type, at the sizes that a search draws.
  text.reserve(16 * std::min<int64_t>(c.input_elements(), 1 << 24));
  text += "  \"calls\": [";
  for (const Call& call : c.calls)
    write_call(signature, call, text += &call == c.calls.data() ? "\n" : ",\n");
  text += "\n  ]\n}\n";
  return text;
}

}  // namespace opfuzz
