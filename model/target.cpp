#include <fmt/format.h>
#include <opfuzz/model/binding.h>
#include <opfuzz/model/target.h>

#include <algorithm>

namespace opfuzz {
namespace {

const char* refuses_memory(const Limits& limits, const Operand& operand) {
  if (!operand.present) return nullptr;
  if (!fits(limits.layouts, operand.shape, operand.strides)) return "layouts";
  const auto is_negative = [](int64_t stride) { return stride < 0; };
  if (!limits.negative_strides && std::ranges::any_of(operand.strides, is_negative))
    return "negative_strides";
  if (span_of(operand.shape, operand.strides).size() - 1 > limits.max_offset) return "max_offset";
  return limits.alignment > 0 && operand.placement.byte_offset != 0 ? "alignment" : nullptr;
}

const char* refuses_binding(const Limits& limits, const Binding& binding) {
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    const auto admitted = [&](int64_t extent) { return limits.dimensions[i].admits(extent); };
    if (!std::ranges::all_of(binding.extents[i], admitted)) return "dims";
  }
  for (size_t i = 0; i < binding.forms.size() && !limits.broadcast; ++i) {
    for (const Binding::Axis& axis : binding.input_axes(i)) {
      if (axis.collapsed || (axis.omitted && axis.term->broadcasts)) return "broadcast";
    }
  }
  return nullptr;
}

bool admits_values(const ValueLimit& limit, const Elements& values) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (!limit.admits(values.value(i))) return false;
  }
  return true;
}

}  // namespace

bool ExtentLimit::admits(int64_t extent) const {
  return extent >= min && extent <= max && (multiple_of == 1 || extent % multiple_of == 0) &&
         (one_of.empty() || std::ranges::find(one_of, extent) != one_of.end());
}

int64_t ExtentLimit::nearest(int64_t wanted) const {
  if (admits(wanted)) return wanted;
  int64_t best = -1;
  const auto consider = [&](int64_t extent) {
    if (!admits(extent)) return;
    const bool closer = extent <= wanted ? best > wanted || extent > best : extent < best;
    if (best < 0 || closer) best = extent;
  };
  for (const int64_t extent : one_of) consider(extent);
  // Rounding down must not empty a tensor that was meant to hold something.
  const int64_t below = std::clamp(wanted, min, std::max(min, max)) / multiple_of * multiple_of;
  if (below != 0 || wanted == 0) consider(below);
  if (best < 0) consider(below + multiple_of);
  if (best < 0) consider(below);
  return best;
}

bool AttributeLimit::admits(const AttributeSpec& spec, const Attribute& value) const {
  if (!one_of.empty() && std::ranges::find(one_of, value) == one_of.end()) return false;
  if (is_real(spec.kind)) return !(value.real < min_real || value.real > max_real);
  return std::ranges::all_of(value.ints, [&](int64_t entry) { return entries.admits(entry); });
}

Target::Target(std::string_view op_name, DType type, DType result_type)
    : op(&find_operator(op_name)), kernel(op->name), dtype(type), result_dtype(result_type) {
  const auto require_type = [&](DType given, DTypeSet allowed, const char* role) {
    if (allowed.contains(given)) return;
    std::vector<std::string_view> names;
    for (const DType other : allowed) names.push_back(name_of(other));
    throw Error(fmt::format("{} does not {} {}, only {}", op->name, role, name_of(given),
                            fmt::join(names, ", ")));
  };
  require_type(dtype, op->types, "take");
  DTypeSet results = op->result_types;
  for (const DType other : results.empty() ? op->types : DTypeSet{}) {
    if (is_float(other) == is_float(dtype)) results.insert(other);
  }
  require_type(result_dtype, results, "give");
  limits.dimensions.resize(op->signature.dimensions.size());
  limits.attributes.resize(op->signature.attributes.size());
  limits.inputs.resize(op->signature.inputs.size());
  set_numerics({});
}

void Target::set_numerics(Numerics declared) {
  numerics = std::move(declared);
  if (!op->tolerance || numerics.has_fixed_tolerance()) return;
  numerics.atol = op->tolerance->atol;
  numerics.rtol = op->tolerance->rtol;
}

const InputLimit& Target::input_limit(size_t position) const {
  return limits.inputs[std::min(position, limits.inputs.size() - 1)];
}

DType Target::input_dtype(size_t position) const {
  return input_limit(position).dtype.value_or(
      op->signature.input(position).text.dtype(dtype, result_dtype));
}

DType Target::output_dtype(size_t position) const {
  return op->signature.output(position).text.dtype(dtype, result_dtype);
}

bool Target::is_main_input(size_t position) const {
  const Signature& signature = op->signature;
  const std::vector<Term>& first = signature.inputs[0].terms;
  const std::vector<Term>& terms = signature.input(position).terms;
  return position == 0 || (!first.empty() && !terms.empty() && signature.is_pack(terms[0]) &&
                           terms[0].dimensions == first[0].dimensions);
}

std::string Target::type_label() const {
  if (dtype == result_dtype && op->result_types.empty()) return std::string(name_of(dtype));
  return fmt::format("{}-{}", name_of(dtype), name_of(result_dtype));
}

bool Target::has_types_of(const Call& call) const {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].present && call.inputs[i].dtype != input_dtype(i)) return false;
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i].dtype != output_dtype(i)) return false;
  }
  return true;
}

const char* Target::refuses_structure(const Call& call, const Binding* binding) const {
  for (const auto* operands : {&call.inputs, &call.outputs}) {
    for (const Operand& operand : *operands) {
      if (operand.shape.rank() > limits.max_rank) return "max_rank";
      if (!limits.empty && operand.present && operand.size() == 0) return "empty";
    }
  }
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Operand& input = call.inputs[i];
    if (input_limit(i).present.value_or(input.present) != input.present) return "present";
    if (input.present && input.shape.rank() < limits.min_rank && is_main_input(i))
      return "min_rank";
  }
  const Shape& first = call.inputs[0].shape;
  if (!limits.last.admits(first.empty() ? 1 : first[-1])) return "dims.last";
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    if (!limits.attributes[i].admits(op->signature.attributes[i], call.attributes[i])) {
      return "attributes";
    }
  }
  const auto is_limited = [](const ExtentLimit& limit) {
    return limit.min > 0 || limit.max < kMaxCaseElements || limit.multiple_of > 1 ||
           !limit.one_of.empty();
  };
  if (limits.broadcast && std::ranges::none_of(limits.dimensions, is_limited)) return nullptr;
  if (binding != nullptr) return refuses_binding(limits, *binding);
  return refuses_binding(limits, Binding(op->signature, call));
}

const char* Target::refuses(const Case& c) const {
  for (const Call& call : c.calls) {
    if (!has_types_of(call)) return "dtypes";
    if (const char* limit = refuses_structure(call)) return limit;
    if (!op->conventions.empty() && !op->gives_shapes_of(call, numerics)) return "conventions";
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Operand& input = call.inputs[i];
      const InputLimit& limit = input_limit(i);
      if (const char* memory = refuses_memory(limits, input)) return memory;
      if (limit.values && !admits_values(*limit.values, input.values)) return "values";
      if (!limit.constant) continue;
      const std::vector<Operand>& first = c.calls[0].inputs;
      if (i >= first.size() || input.shape != first[i].shape || input.values != first[i].values) {
        return "constant";
      }
    }
    for (const Operand& output : call.outputs) {
      if (const char* memory = refuses_memory(limits, output)) return memory;
      if (output.alias > 0 || (output.alias == 0 && !limits.in_place)) return "in_place";
    }
  }
  return nullptr;
}

}  // namespace opfuzz
