#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/model/binding.h>
#include <opfuzz/model/target.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opfuzz {
namespace {

const char* refuses_memory(const Target& target, const Call& call, size_t slot) {
  const Operand& operand = call.at(slot);
  if (!operand.present) return nullptr;
  const Limits& limits = target.limits;
  const Arrangement arrangement = target.arrangement(call, slot);
  if (!arrangement.fits(operand.shape, operand.strides)) return "layouts";
  const auto is_negative = [](int64_t stride) { return stride < 0; };
  if (!limits.negative_strides && std::ranges::any_of(operand.strides, is_negative))
    return "negative_strides";
  if (span_of(operand.shape, operand.strides).size() - 1 > limits.max_offset) return "max_offset";
  return arrangement.alignment > 0 && operand.placement.byte_offset != 0 ? "alignment" : nullptr;
}

int64_t whole_part(double number) {
  require(std::fabs(number) <= kMaxCaseElements, "what `equals` gives is too large, or no number");
  return static_cast<int64_t>(std::floor(number));
}

const char* refuses_derived(const Target& target, const Call& call, const Binding& binding) {
  if (!target.derives()) return nullptr;
  Binding derived = binding;
  std::vector<Attribute> attributes = call.attributes;
  try {
    target.derive_dimensions(derived);
    target.derive_attributes(binding, attributes);
  } catch (const InvalidCase&) {
    return "equals";
  }
  if (derived.extents != binding.extents) return "dims";
  return attributes != call.attributes ? "attributes" : nullptr;
}

const char* refuses_binding(const Target& target, const Call& call, const Binding& binding) {
  const Limits& limits = target.limits;
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    const auto admitted = [&](int64_t extent) { return limits.dimensions[i].admits(extent); };
    if (!std::ranges::all_of(binding.extents[i], admitted)) return "dims";
  }
  for (size_t i = 0; i < binding.forms.size() && !limits.broadcast; ++i) {
    for (const Binding::Axis& axis : binding.input_axes(i)) {
      const bool is_dropped = axis.omitted && axis.term->broadcasts && !target.input_limit(i).rank;
      if (axis.collapsed || is_dropped) return "broadcast";
    }
  }
  return refuses_derived(target, call, binding);
}

/// As a C struct of the block's size could need, with fields no wider than f32.
int64_t alignment_of(const opfuzz_encoding& encoding) {
  return std::gcd<int64_t>(encoding.bytes, 4);
}

bool admits_values(const ValueLimit& limit, const Elements& values) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (!limit.admits(values.value(i))) return false;
  }
  return true;
}

}  // namespace

ValueLimit multiplier_range(const Operator& op, const Call& call) {
  const auto divisor = static_cast<double>(call.inputs[op.result_scale].values.value(0));
  ValueLimit all{HUGE_VAL, 0};
  for (const std::vector<size_t>& factors : op.multipliers) {
    ValueLimit product{1 / divisor, 1 / divisor};
    for (const size_t input : factors) {
      const Elements& scales = call.inputs[input].values;
      if (scales.size() == 0) continue;
      const auto [least, most] = std::ranges::minmax(
          std::span(reinterpret_cast<const float*>(scales.data()), scales.size()));
      product = {product.low * least, product.high * most};
    }
    all = {std::min(all.low, product.low), std::max(all.high, product.high)};
  }
  return all;
}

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

Target::Target(std::string_view op_name, DType type, DType weight_type, DType result_type)
    : op(&find_operator(op_name)),
      kernel(op->name),
      dtype(type),
      result_dtype(result_type),
      weight_dtype(weight_type) {
  const auto require_type = [&](DType given, DTypeSet allowed, const char* role) {
    if (allowed.contains(given)) return;
    std::vector<std::string_view> names;
    for (const DType other : allowed) names.push_back(name_of(other));
    throw Error(fmt::format("{} does not {} {}, only {}", op->name, role, name_of(given),
                            fmt::join(names, ", ")));
  };
  require_type(dtype, op->types, "take");
  require_type(weight_dtype, op->weight_types.empty() ? DTypeSet{dtype} : op->weight_types,
               "take weights of");
  DTypeSet results = op->result_types;
  for (const DType other : results.empty() ? op->types : DTypeSet{}) {
    if (is_float(other) == is_float(dtype)) results.insert(other);
  }
  require_type(result_dtype, results, "give");
  limits.dimensions.resize(op->signature.dimensions.size());
  limits.attributes.resize(op->signature.attributes.size());
  limits.inputs.resize(op->signature.inputs.size());
  limits.outputs.resize(op->signature.outputs.size());
  if (op->is_tabulated) limits.multiplier = {0x1p-80, 0x1p80};
  set_numerics({});
  keep_blocks_whole();
}

void Target::keep_blocks_whole() {
  const Signature& signature = op->signature;
  const size_t inputs = signature.inputs.size();
  for (size_t slot = 0; slot < inputs + signature.outputs.size(); ++slot) {
    const DType type = slot < inputs ? input_dtype(slot) : output_dtype(slot - inputs);
    if (!is_block(type)) continue;
    const OperandSpec& spec =
        slot < inputs ? signature.inputs[slot] : signature.outputs[slot - inputs];
    // An output with no pattern has the shape of the first input.
    const std::vector<Term>& terms = spec.text.has_pattern ? spec.terms : signature.inputs[0].terms;
    if (terms.empty() || terms.back().dimensions.empty()) continue;
    const int dimension = terms.back().dimensions.back();
    const int64_t block = encoding_of(type).elements;
    ExtentLimit& limit =
        signature.dimensions[dimension].is_pack ? limits.last : limits.dimensions[dimension];
    limit.multiple_of = std::lcm(limit.multiple_of, block);
    if (limit.nearest(1) < 0)
      throw Error(fmt::format("the limits on '{}' leave no whole block of {}",
                              signature.dimensions[dimension].name, name_of(type)));
    if (std::ranges::count(limits.tiles, dimension, &std::pair<int, int64_t>::first) == 0)
      limits.tiles.emplace_back(dimension, block);
  }
}

void Target::set_numerics(Numerics declared) {
  numerics = std::move(declared);
  if (!op->tolerance || numerics.has_fixed_tolerance()) return;
  numerics.atol = op->tolerance->atol;
  numerics.rtol = op->tolerance->rtol;
}

const InputLimit& Target::input_limit(size_t position) const {
  return limits.inputs[op->signature.input_index(position)];
}

DType Target::input_dtype(size_t position) const {
  return input_limit(position).dtype.value_or(
      op->signature.input(position).text.dtype(dtype, weight_dtype, result_dtype));
}

DType Target::output_dtype(size_t position) const {
  const OperandText& text = op->signature.output(position).text;
  const DType usual = text.dtype(dtype, weight_dtype, result_dtype);
  if (op->forward == nullptr) return usual;
  // The gradient of an input that has a type of its own has that type too.
  const int input = op->signature.find_input(text.name.substr(kGradientPrefix.size()));
  return limits.inputs[input].dtype.value_or(usual);
}

Arrangement Target::arrangement(size_t slot, size_t inputs) const {
  const bool is_input = slot < inputs;
  const LayoutLimit& own = is_input
                               ? input_limit(slot).layout
                               : limits.outputs[std::min(slot - inputs, limits.outputs.size() - 1)];
  Arrangement found{is_input ? input_dtype(slot) : output_dtype(slot - inputs),
                    own.layouts.value_or(limits.layouts), own.order ? *own.order : limits.order,
                    own.alignment.value_or(limits.alignment), limits.over_read_bytes};
  if (!is_packed(found.dtype)) return found;
  // Values are packed along the last axis, so nothing can come between them.
  found.order = {};
  if (found.layouts == Layouts::any) found.layouts = Layouts::rows;
  if (!is_block(found.dtype)) found.layouts = Layouts::dense;
  if (is_block(found.dtype))
    found.alignment = std::max(found.alignment, alignment_of(encoding_of(found.dtype)));
  return found;
}

bool Target::derives() const {
  return !limits.derived_dimensions.empty() ||
         std::ranges::any_of(limits.attributes,
                             [](const AttributeLimit& limit) { return !limit.equals.empty(); });
}

void Target::derive_dimensions(Binding& binding) const {
  for (const auto& [dimension, derive] : limits.derived_dimensions) {
    const int64_t extent = binding[{dimension}] = whole_part(derive(binding));
    require(extent >= op->signature.dimensions[dimension].min, "what `equals` gives is too small");
  }
}

void Target::derive_attributes(const Binding& binding, std::vector<Attribute>& attributes) const {
  for (size_t i = 0; i < attributes.size(); ++i) {
    const std::vector<Derivation>& equals = limits.attributes[i].equals;
    if (equals.empty()) continue;
    attributes[i] = {};
    for (const Derivation& derive : equals) {
      if (is_real(op->signature.attributes[i].kind)) {
        attributes[i].real = static_cast<float>(derive(binding));
        require(std::isfinite(attributes[i].real), "what `equals` gives is not finite");
      } else {
        attributes[i].ints.push_back(whole_part(derive(binding)));
      }
    }
  }
}

bool Target::is_main_input(size_t position) const {
  const Signature& signature = op->signature;
  const std::vector<Term>& first = signature.inputs[0].terms;
  const std::vector<Term>& terms = signature.input(position).terms;
  return position == 0 || (!first.empty() && !terms.empty() && signature.is_pack(terms[0]) &&
                           terms[0].dimensions == first[0].dimensions);
}

std::string Target::type_label() const {
  if (weight_dtype != dtype)
    return fmt::format("{}-{}-{}", name_of(dtype), name_of(weight_dtype), name_of(result_dtype));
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
  // A gradient has its input's shape, or is empty if that is absent.
  for (size_t slot = 0; slot < (op->forward != nullptr ? call.inputs.size() : call.slots());
       ++slot) {
    const Operand& operand = call.at(slot);
    if (operand.shape.rank() > limits.max_rank) return "max_rank";
    if (!limits.empty && operand.present && operand.size() == 0) return "empty";
  }
  const size_t own = op->signature.own_inputs(call.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Operand& input = call.inputs[i];
    if (input_limit(i).present.value_or(input.present) != input.present) return "present";
    if (input.present && input.needs_gradient != input_limit(i).gradient && i < own)
      return "gradient";
    if (input.present && input.shape.rank() < limits.min_rank && is_main_input(i) && i < own)
      return "min_rank";
    if (input.present && input_limit(i).rank.value_or(input.shape.rank()) != input.shape.rank())
      return "rank";
    const int twin = input_limit(i).same_as;
    if (twin >= 0 && input.size() != call.inputs[twin].size()) return "same_as";
  }
  if (limits.accumulates >= 0 && (!call.inputs[limits.accumulates].present ||
                                  call.inputs[limits.accumulates].shape != call.outputs[0].shape))
    return "accumulates";
  const Shape first = value_shape(call.inputs[0].dtype, call.inputs[0].shape);
  if (!limits.last.admits(first.empty() ? 1 : first[-1])) return "dims.last";
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = op->signature.attributes[i];
    if (!limits.attributes[i].admits(spec, call.attributes[i])) return "attributes";
    if (is_bound(spec.kind) && !limits.clamp && !spec.is_open(call.attributes[i], result_dtype))
      return "clamp";
  }
  const auto is_limited = [](const ExtentLimit& limit) {
    return limit.min > 0 || limit.max < kMaxCaseElements || limit.multiple_of > 1 ||
           !limit.one_of.empty();
  };
  if (limits.broadcast && std::ranges::none_of(limits.dimensions, is_limited) && !derives())
    return nullptr;
  if (binding != nullptr) return refuses_binding(*this, call, *binding);
  return refuses_binding(*this, call, Binding(op->signature, call));
}

const char* Target::refuses(const Case& c) const {
  for (const Call& call : c.calls) {
    if (!has_types_of(call)) return "dtypes";
    if (const char* limit = refuses_structure(call)) return limit;
    if (!op->conventions.empty() && !op->gives_shapes_of(call, numerics)) return "conventions";
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Operand& input = call.inputs[i];
      const InputLimit& limit = input_limit(i);
      if (limit.same_as >= 0 && input.values != call.inputs[limit.same_as].values) return "same_as";
      if (limit.values && !op->signature.is_saved(call, i) &&
          !admits_values(*limit.values, input.values))
        return "values";
      if (!limit.constant) continue;
      const std::vector<Operand>& first = c.calls[0].inputs;
      if (i >= first.size() || input.shape != first[i].shape || input.values != first[i].values) {
        return "constant";
      }
    }
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      if (const char* memory = refuses_memory(*this, call, slot)) return memory;
    }
    if (op->requantizes()) {
      const auto [low, high] = multiplier_range(*op, call);
      if (!limits.multiplier.admits(low) || !limits.multiplier.admits(high)) return "multiplier";
    }
    const int alias = call.outputs[0].alias;
    if (limits.accumulates >= 0 && alias != limits.accumulates) return "accumulates";
    if (limits.accumulates < 0 && alias >= (limits.in_place ? 1 : 0)) return "in_place";
  }
  return nullptr;
}

}  // namespace opfuzz
