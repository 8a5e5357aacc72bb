#include <fmt/format.h>

#include <cmath>
#include <set>

#include "execution/arena.h"
#include "execution/execution.h"
#include "model/packing.h"
#include "reports/export/export.h"

namespace opfuzz {
namespace {

std::string integers(const Dims& values) {
  std::vector<std::string> texts;
  for (const int64_t value : values)
    texts.push_back(value == INT64_MIN ? "INT64_MIN" : std::to_string(value));
  return fmt::format("{{{}}}", fmt::join(texts, ", "));
}

std::string real_literal(double value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "HUGE_VAL" : "-HUGE_VAL";
  return fmt::format("{:a}", value);
}

std::string value_lines(const Elements& values) {
  std::string lines;
  for (int64_t i = 0; i < values.size(); ++i) {
    lines += fmt::format("      {},  // {}\n", bits_text(values.dtype(), values.bits(i)),
                         element_text(values.dtype(), values.bits(i)));
  }
  return lines;
}

std::string accepted_lines(Oracle& oracle, size_t output, const Operand& operand) {
  const DType dtype = operand.dtype;
  std::string lines;
  for (int64_t i = 0; i < operand.size(); ++i) {
    const Acceptance acceptance = oracle.acceptance(output, i);
    const auto [has_range, low, high] = accepted_bits(acceptance, dtype);
    std::vector<const char*> flags;
    if (has_range) flags.push_back("kRange");
    if (acceptance.nan) flags.push_back("kNan");
    if (acceptance.positive_infinity) flags.push_back("kPlusInfinity");
    if (acceptance.negative_infinity) flags.push_back("kMinusInfinity");
    if (flags.empty()) flags.push_back("0");
    lines += fmt::format("      {}, {}, {},{}\n", bits_text(dtype, low), bits_text(dtype, high),
                         fmt::join(flags, " | "),
                         has_range ? fmt::format("  // {} to {}", element_text(dtype, low),
                                                 element_text(dtype, high))
                                   : "");
  }
  return lines;
}

std::string operand_fields(const Target& target, const Call& call, size_t slot) {
  const Operand& operand = call.at(slot);
  const DType dtype = operand.dtype;
  const auto poison = [&](int64_t run) {
    return bits_text(dtype, poison_bits(dtype, poison_of(call, run), slot < call.inputs.size()));
  };
  const Format& format = format_of(dtype);
  constexpr int64_t kLargestPage = 65536;
  constexpr int64_t kMargin = 256;
  const Footprint footprint(operand, target.arrangement(call, slot));
  const int64_t capacity =
      ((footprint.least_capacity() + kMargin) / kLargestPage + 1) * kLargestPage;
  return fmt::format(
      "{}, {{\"{}\", {}, {}, {}}}, /*shape*/ {}, /*strides*/ {},\n"
      "      /*buffer*/ {}, {}, {}, /*alias*/ {}, /*poison*/ {{{}, {}}}",
      source_literal(target.op->signature.describe_slot(call, slot)),
      name_of(target.arrangement(call, slot).dtype), info(dtype).dlpack_code, 8 * size_of(dtype),
      is_float(dtype) ? bits_text(dtype, encode(dtype, format.has_infinity ? HUGE_VAL : format.max))
                      : "0",
      integers(operand.shape), integers(operand.strides), capacity, footprint.start(capacity),
      operand.placement.byte_offset, operand.alias, poison(0), poison(1));
}

std::string call_source(const Target& target, const Call& given, size_t number) {
  const Signature& signature = target.op->signature;
  Oracle oracle(*target.op, given, target.numerics);
  const Call call = packed(given);
  std::string text;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const Attribute& value = call.attributes[i];
    text += fmt::format("  calls[{}].attributes.push_back({{{}, {}, {}, {}}});\n", number,
                        source_literal(signature.attributes[i].name), integers(value.ints),
                        real_literal(value.real), source_literal(value.text));
  }
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const Operand& operand = call.at(slot);
    const bool is_input = slot < call.inputs.size();
    const std::string list = fmt::format("  calls[{}].{}", number, is_input ? "inputs" : "outputs");
    if (!operand.present) {
      text += list + ".emplace_back();  // absent\n";
      continue;
    }
    text +=
        fmt::format("{}.push_back({{{}, {{\n{}  }}}});\n", list, operand_fields(target, call, slot),
                    is_input ? value_lines(operand.values)
                             : accepted_lines(oracle, slot - call.inputs.size(), operand));
  }
  return text;
}

}  // namespace

std::string gtest_source(const std::vector<ExportedCase>& cases) {
  std::string source = fmt::format("{}\n", embedded_source("gtest_harness.h"));
  std::set<std::string> names;
  for (const ExportedCase& exported : cases) {
    if (const std::optional<std::string> reason = why_not_exportable(exported))
      throw Error("the case cannot be a GoogleTest source: " + *reason);
    const auto& [target, c, name] = exported;
    std::string test =
        source_name(fmt::format("{}_{}_{}", target->type_label(), target->kernel, name));
    while (!names.insert(test).second) test += "_again";
    source += fmt::format("\nTEST(Exported_{}, {}) {{\n  std::vector<Call> calls({});\n",
                          source_name(c.op), test, c.calls.size());
    for (size_t i = 0; i < c.calls.size(); ++i) source += call_source(*target, c.calls[i], i);
    source += fmt::format("  run({}, {}, calls, /*runs*/ {});\n}}\n", source_literal(c.op),
                          source_literal(target->kernel), c.runs);
  }
  return source;
}

}  // namespace opfuzz
