#include "scripts.h"

#include <fmt/format.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "conversions.h"
#include "core/files.h"
#include "execution/arena.h"
#include "execution/execution.h"
#include "model/packing.h"
#include "reports/export/export.h"

namespace opfuzz::python {
namespace {

constexpr int64_t kMostElements = 1 << 20;

/// Whole pages, with room for a margin. A slot has the same number in every call, and no other
/// slot has that one: see reused_memory in _script/parts.py.
int64_t capacity_of(const Target& target, const Case& c, size_t slot) {
  constexpr int64_t kPage = 4096;
  int64_t most = 0;
  for (const Call& call : c.calls) {
    if (slot < call.slots() && call.at(slot).present)
      most =
          std::max(most, Footprint(call.at(slot), target.arrangement(call, slot)).least_capacity());
  }
  const auto slots = static_cast<int64_t>(c.calls.size() > 1 ? SignatureText::kMaxOperands : 1);
  return ((most / kPage / slots + 2) * slots + static_cast<int64_t>(slot) % slots) * kPage;
}

nb::object operand_of(const Target& target, const Case& c, const Call& call, size_t slot) {
  const Operand& operand = call.at(slot);
  if (!operand.present) return nb::none();
  const bool is_input = slot < call.inputs.size();
  const Footprint footprint(operand, target.arrangement(call, slot));
  const int64_t capacity = capacity_of(target, c, slot);
  const Signature& signature = target.op->signature;
  nb::list bits;
  nb::list values;
  for (int64_t i = 0; i < operand.values.size(); ++i) {
    bits.append(operand.values.bits(i));
    values.append(static_cast<double>(operand.values.value(i)));
  }
  nb::dict record;
  record["name"] = is_input ? signature.input_name(slot, call.inputs.size())
                            : signature.output_name(slot - call.inputs.size());
  record["dtype"] = name_of(operand.dtype);
  record["shape"] = tuple_of(operand.shape);
  record["strides"] = tuple_of(operand.strides);
  record["alias"] = operand.alias;
  record["bits"] = bits;
  record["values"] = values;
  record["is_plain"] =
      is_input && operand.placement == Placement{} && are_dense(operand.shape, operand.strides);
  record["filler"] = poison_bits(operand.dtype, call.poison, is_input);
  record["start"] = footprint.start(capacity) / size_of(operand.dtype);
  record["length"] = capacity / size_of(operand.dtype);
  return record;
}

/// A Failed record of _script/records.py.
nb::dict record_of(const Target& target, const Finding& finding) {
  const Failure& failure = finding.failure;
  nb::list calls;
  for (const Call& given : std::span(finding.c.calls).first(failure.call + 1)) {
    const Call call = packed(given);
    nb::list operands;
    for (size_t slot = 0; slot < call.slots(); ++slot)
      operands.append(operand_of(target, finding.c, call, slot));
    calls.append(
        nb::make_tuple(operands, call.inputs.size(), attributes_of(target.op->signature, call)));
  }
  nb::dict record;
  record["kind"] = name_of(failure.kind);
  record["headline"] = finding.headline();
  record["calls"] = calls;
  record["runs"] = finding.c.runs;
  // Such as that it reads beside an operand.
  record["has_remarks"] = !finding.remarks.empty();
  record["is_poison_nan"] = finding.c.calls[failure.call].poison == Poison::nan;
  record["output"] = failure.output;
  record["position"] = failure.position;
  record["accepted"] = nb::none();
  if (!is_wrong_value(failure.kind)) return record;
  const Call& call = finding.c.calls[failure.call];
  Oracle oracle(*target.op, call, target.numerics);
  if (oracle.is_checked()) return record;
  if (is_packed(call.outputs[failure.output].dtype)) throw Error("an output has a 4-bit type");
  record["accepted"] = accepted_literal(oracle.acceptance(failure.output, failure.position),
                                        call.outputs[failure.output].dtype);
  return record;
}

}  // namespace

void add_script(nb::handle plugin, const Manifest& manifest, Finding& finding) {
  const auto target = std::ranges::find_if(manifest.targets, [&](const Target& each) {
    return each.kernel == finding.kernel && each.type_label() == finding.dtype;
  });
  if (target == manifest.targets.end() || !finding.is_of_one_case) return;
  try {
    if (finding.c.input_elements() > kMostElements) throw Error("its case is too large");
    const nb::object answer = plugin.attr("script")(finding.kernel, record_of(*target, finding));
    if (!nb::cast<bool>(answer[0])) throw Error(nb::cast<std::string>(answer[1]));
    finding.script = nb::cast<std::string>(answer[1]);
  } catch (const Error& error) {
    finding.remarks.push_back(fmt::format("There is no standalone script: {}.", error.what()));
    return;
  }
  // Only beside a case that this run has saved, since a corpus that is replayed may be read-only.
  if (finding.path.empty() || finding.discovery.cases == 0) return;
  const std::filesystem::path path =
      std::filesystem::path(finding.path).replace_extension(source_name(finding.kernel) + ".py");
  write_file(path, finding.script);
  finding.script_path = path;
}

}  // namespace opfuzz::python
