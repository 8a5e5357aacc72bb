#include <fmt/format.h>
#include <opfuzz/model/signature.h>

#include <algorithm>
#include <cctype>

namespace opfuzz {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!trimmed(text).empty()) {
    const size_t stop = std::min(text.find(separator), text.size());
    parts.push_back(trimmed(text.substr(0, stop)));
    text.remove_prefix(std::min(stop + 1, text.size()));
  }
  return parts;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

Term parse_term(std::string_view text, Signature& signature) {
  Term term;
  term.broadcasts = text.starts_with('~');
  if (term.broadcasts) text.remove_prefix(1);
  term.optional = strip_suffix(text, "?");
  for (std::string_view factor : split(text, '*')) {
    const bool is_pack = strip_suffix(factor, "...");
    const bool is_own = strip_suffix(factor, "'");
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (factor.empty() || !std::ranges::all_of(factor, is_word)) {
      throw Error(fmt::format("cannot read '{}' in the signature '{}'", text, signature.text));
    }
    if (factor[0] >= '0' && factor[0] <= '9') {
      term.multiplier *= std::stoll(std::string(factor));
      continue;
    }
    if (signature.find_dimension(factor) < 0) {
      signature.dimensions.push_back({std::string(factor), is_pack, is_own});
    }
    term.dimensions.push_back(signature.find_dimension(factor));
  }
  return term;
}

std::string operand_name(const OperandText& text, size_t repetition) {
  return text.variadic ? fmt::format("{}[{}]", text.name, repetition) : std::string(text.name);
}

template <class List, class Key, class Member>
int position_in(const List& list, const Key& key, Member member) {
  const auto found = std::ranges::find(list, key, member);
  return found == list.end() ? -1 : static_cast<int>(found - list.begin());
}

}  // namespace

Signature::Signature(std::string_view signature_text) : Signature(signature_text, SIZE_MAX) {}

Signature::Signature(std::string_view signature_text, size_t patterned_inputs)
    : owned_text_(std::make_shared<std::string>(signature_text)),
      parsed_(std::make_shared<SignatureText>(*owned_text_)) {
  const SignatureText& parsed = *parsed_;
  text = *owned_text_;
  patterned = std::min(parsed.inputs, patterned_inputs);
  for (size_t i = 0; i < parsed.count; ++i) {
    OperandSpec spec{parsed.operands[i], {}};
    if (i < patterned && !spec.text.has_pattern) {
      throw Error(
          fmt::format("input '{}' needs a shape in the signature '{}'", spec.text.name, text));
    }
    for (const std::string_view term : split(spec.text.pattern, ',')) {
      spec.terms.push_back(parse_term(term, *this));
    }
    (i < parsed.inputs ? inputs : outputs).push_back(std::move(spec));
  }
  if (inputs.empty() || outputs.empty()) {
    throw Error(fmt::format("the signature '{}' needs an input and an output", text));
  }
  while (last_index_ + 1 < inputs.size() && !inputs[last_index_].text.variadic) ++last_index_;
}

Signature Signature::backward() const {
  Signature result(BackwardText(text).text(), inputs.size());
  result.saved_outputs = outputs.size();
  result.dimensions = dimensions;
  result.attributes = attributes;
  // The forward outputs' patterns still tell the generator how large a case gets.
  for (size_t i = 0; i < outputs.size(); ++i)
    result.inputs[inputs.size() + i].terms = outputs[i].terms;
  return result;
}

size_t Signature::first_position(size_t input, size_t count) const {
  return parsed_->positions_of(input, std::max(count, inputs.size())).first;
}

bool Signature::is_saved(const Call& call, size_t position) const {
  return position < call.inputs.size() && position >= own_inputs(call.inputs.size()) &&
         !is_incoming(call, position);
}

bool Signature::is_incoming(const Call& call, size_t position) const {
  return saved_outputs > 0 && position < call.inputs.size() &&
         position >= first_position(patterned + saved_outputs, call.inputs.size());
}

const OperandSpec& Signature::input(size_t position) const { return inputs[input_index(position)]; }

const OperandSpec& Signature::output(size_t position) const {
  return outputs[std::min(position, outputs.size() - 1)];
}

std::string Signature::input_name(size_t position, size_t count) const {
  size_t input = inputs.size() - 1;
  while (first_position(input, count) > position) --input;
  return operand_name(inputs[input].text, position - first_position(input, count));
}

std::string Signature::output_name(size_t position) const {
  return operand_name(output(position).text, position + 1 - outputs.size());
}

std::string Signature::describe_slot(const Call& call, size_t slot) const {
  if (slot < call.inputs.size())
    return fmt::format("input '{}'", input_name(slot, call.inputs.size()));
  return fmt::format("output '{}'", output_name(slot - call.inputs.size()));
}

std::vector<std::string> Signature::attribute_names() const {
  std::vector<std::string> names;
  for (const AttributeSpec& spec : attributes) names.push_back(spec.name);
  return names;
}

int Signature::attribute_length(size_t attribute, const Call& call) const {
  const AttributeSpec& spec = attributes[attribute];
  const int rank = call.inputs[0].shape.rank();
  switch (spec.kind) {
    case AttributeKind::real:
    case AttributeKind::element:
    case AttributeKind::lower_bound:
    case AttributeKind::upper_bound:
    case AttributeKind::text: return 0;
    case AttributeKind::axes: return -1;
    case AttributeKind::permutation: return rank;
    case AttributeKind::per_axis: return spec.repeats * rank;
    case AttributeKind::per_listed_axis:
      return call.attributes.at(find_attribute(AttributeKind::axes)).ints.rank();
    case AttributeKind::list: return spec.repeats > 0 ? spec.repeats : -1;
    default: return 1;
  }
}

void Signature::add_open_bounds(std::vector<Attribute>& given, DType result_dtype) const {
  while (given.size() < attributes.size() && is_bound(attributes[given.size()].kind))
    given.push_back(open_bound(attributes[given.size()].kind, result_dtype));
}

void Signature::validate_attributes(const Call& call) const {
  const size_t count = call.attributes.size();
  require(
      count == attributes.size() || (count < attributes.size() && is_bound(attributes[count].kind)),
      "an attribute is missing");
  for (size_t i = 0; i < count; ++i) {
    attributes[i].validate(call.attributes[i], call.inputs[0], attribute_length(i, call));
  }
}

DType Signature::primary_dtype(const Call& call) const {
  const auto free =
      std::ranges::find_if(inputs, [](const OperandSpec& spec) { return !spec.text.fixed_type; });
  return call.inputs[free == inputs.end() ? 0 : free - inputs.begin()].dtype;
}

DType Signature::weight_dtype(const Call& call) const {
  const int weights = position_in(inputs, TypeRole::weights,
                                  [](const OperandSpec& spec) { return spec.text.role; });
  return weights < 0 ? primary_dtype(call) : call.inputs[weights].dtype;
}

int Signature::find_input(std::string_view name) const {
  return position_in(inputs, name, [](const OperandSpec& spec) { return spec.text.name; });
}

int Signature::find_dimension(std::string_view name) const {
  return position_in(dimensions, name, &Dimension::name);
}

int Signature::find_attribute(AttributeKind kind) const {
  return position_in(attributes, kind, &AttributeSpec::kind);
}

}  // namespace opfuzz
