#include "model/case_text.h"

#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/model/operator.h>

#include <ostream>

namespace opfuzz {
namespace {

/// Long runs of one value are folded, and a long list is cut.
std::string values_text(const Elements& values) {
  constexpr size_t kMostEntries = 24;
  constexpr int64_t kShortestRun = 4;
  std::vector<std::string> entries;
  for (int64_t i = 0; i < values.size();) {
    if (entries.size() == kMostEntries) {
      entries.push_back(fmt::format("and {} more", values.size() - i));
      break;
    }
    int64_t run = 1;
    while (i + run < values.size() && values.bits(i + run) == values.bits(i)) ++run;
    entries.push_back(element_text(values.dtype(), values.bits(i)));
    if (run >= kShortestRun) entries.back() += fmt::format(" ({} times)", run);
    i += run >= kShortestRun ? run : 1;
  }
  return fmt::format("[{}]", fmt::join(entries, ", "));
}

std::string operand_line(const Signature& signature, const Call& call, size_t slot) {
  const Operand& operand = call.at(slot);
  const bool is_input = slot < call.inputs.size();
  std::string line = is_input ? signature.input_name(slot, call.inputs.size())
                              : "-> " + signature.output_name(slot - call.inputs.size());
  if (!operand.present) return line + ": absent";
  line += fmt::format(": {}{}", name_of(operand.dtype), to_string(operand.shape));
  if (!operand.needs_gradient) line += " with no gradient";
  if (operand.alias >= 0)
    return line + ", in the memory of " + signature.input_name(operand.alias, call.inputs.size());
  if (is_input) line += " = " + values_text(operand.values);
  if (is_input && is_block(operand.dtype))
    line += ", the bytes of " + values_text(decoded(operand.values));
  if (!are_dense(operand.shape, operand.strides)) line += ", strides " + to_string(operand.strides);
  const auto [guard, distance, byte_offset] = operand.placement;
  if (guard == Guard::back) {
    line += fmt::format(", ends {} a guard page",
                        distance == 0 ? "at" : counted(distance, "byte") + " before");
  } else if (distance != 0) {
    line += fmt::format(", starts {} into a page", counted(distance, "byte"));
  }
  return byte_offset == 0 ? line : fmt::format("{}, byte_offset {}", line, byte_offset);
}

std::string call_lines(const Signature& signature, const Call& call) {
  std::vector<std::string> lines;
  if (std::string attributes = describe_attributes(signature, call); !attributes.empty())
    lines.push_back(std::move(attributes));
  for (size_t slot = 0; slot < call.slots(); ++slot)
    lines.push_back(operand_line(signature, call, slot));
  if (call.poison == Poison::number)
    lines.emplace_back("outputs and gaps hold a large number beforehand, not NaN");
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

std::string describe_attributes(const Signature& signature, const Call& call) {
  std::vector<std::string> attributes;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    if (!call.outputs.empty() && spec.is_open(call.attributes[i], call.outputs[0].dtype)) continue;
    attributes.push_back(fmt::format("{} = {}", spec.name, spec.text_of(call.attributes[i])));
  }
  return fmt::format("{}", fmt::join(attributes, ", "));
}

std::string describe(const Case& c) {
  const Signature& signature = find_operator(c.op).signature;
  if (c.calls.size() == 1) return call_lines(signature, c.calls[0]);
  std::vector<std::string> calls;
  for (const Call& call : c.calls) {
    calls.push_back(fmt::format("call {} on the instance:\n{}", calls.size() + 1,
                                indented(call_lines(signature, call))));
  }
  return fmt::format("{}", fmt::join(calls, "\n"));
}

std::string indented(std::string_view text, std::string_view prefix) {
  std::string result(prefix);
  for (const char letter : text) {
    result += letter;
    if (letter == '\n') result += prefix;
  }
  return result;
}

std::ostream& operator<<(std::ostream& stream, const Case& c) {
  return stream << c.op << '\n' << indented(describe(c));
}

}  // namespace opfuzz
