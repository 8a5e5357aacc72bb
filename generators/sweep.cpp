#include "generators/sweep.h"

#include <algorithm>
#include <cmath>

#include "generators/value_writer.h"

namespace opfuzz {
namespace {

constexpr int kChunkBits = 16;

bool has_one_shape(const Signature& signature) {
  return signature.dimensions.size() == 1 && signature.dimensions[0].is_pack &&
         std::ranges::all_of(signature.attributes, [](const AttributeSpec& spec) {
           return spec.kind == AttributeKind::flag || spec.kind == AttributeKind::text ||
                  is_real(spec.kind);
         });
}

std::vector<Attribute> values_to_sweep(const AttributeSpec& spec, const AttributeLimit& limit) {
  std::vector<Attribute> values = limit.one_of.empty() ? spec.usual : limit.one_of;
  if (spec.kind == AttributeKind::flag) values = {{{0}}, {{1}}};
  if (is_real(spec.kind))
    values = {{.real = std::clamp(values[0].real, limit.min_real, limit.max_real)}};
  std::erase_if(values, [&](const Attribute& value) { return !limit.admits(spec, value); });
  return values;
}

std::vector<std::vector<Attribute>> all_settings(const Target& target) {
  std::vector<std::vector<Attribute>> settings(1);
  for (size_t i = 0; i < target.limits.attributes.size(); ++i) {
    std::vector<std::vector<Attribute>> longer;
    for (const Attribute& value :
         values_to_sweep(target.op->signature.attributes[i], target.limits.attributes[i])) {
      for (const std::vector<Attribute>& setting : settings)
        longer.emplace_back(setting).push_back(value);
    }
    settings = std::move(longer);
  }
  return settings;
}

/// Counts up from `first`, and sets the `quiet` bits in patterns past `infinity`.
template <class Word>
void write_patterns(uint32_t first, int shift, Word infinity, Word quiet, Word* words,
                    int64_t count) {
  // Lines of a fixed length vectorise. The last one runs into the spare bytes.
  constexpr uint32_t kLine = Elements::kSpareBytes / sizeof(Word);
  for (int64_t done = 0; done < count; done += kLine, first += kLine, words += kLine) {
    for (uint32_t i = 0; i < kLine; ++i) {
      const auto word = static_cast<Word>((first + i) >> shift);
      words[i] = (word & (static_cast<Word>(~Word{0}) >> 1)) > infinity ? word | quiet : word;
    }
  }
}

}  // namespace

std::optional<SweepCases> SweepCases::make(const Target& target, int most_bits) {
  if (target.op->forward != nullptr) return std::nullopt;
  const Signature& signature = target.op->signature;
  int bits = 0;
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    bits += 8 * static_cast<int>(size_of(target.input_dtype(i)));
    if (target.input_dtype(i) == DType::boolean || is_packed(target.input_dtype(i)) ||
        signature.inputs[i].text.variadic)
      return std::nullopt;
  }
  // An operator that adjusts its integers is not defined for all of them.
  const bool has_precondition = target.op->adjust_values && !is_float(target.dtype);
  if (bits > most_bits || !has_one_shape(signature) || has_precondition) return std::nullopt;
  std::vector<std::vector<Attribute>> settings = all_settings(target);
  if (settings.empty()) return std::nullopt;

  Binding binding(signature, signature.inputs.size());
  binding.extents[0] =
      Dims::filled(std::min(std::max(1, target.limits.min_rank), target.limits.max_rank), 1);
  int64_t room = int64_t{1} << std::min(bits, kChunkBits);
  for (int member = binding.extents[0].rank() - 1; member >= 0; --member) {
    const int64_t extent = binding[{0, member}] =
        allowed_extent(target, binding, {0, member}, room);
    room = std::max<int64_t>(1, room / extent);
  }
  Call call{.attributes = settings[0]};
  apply_binding(target, binding, call);
  for (Operand& input : call.inputs)
    input = dense_operand(input.shape, Elements(input.dtype, input.size()));
  Formula formula;
  target.op->build(formula, call, target.output_dtype(0), target.numerics);
  if (formula.outputs.size() != 1 || formula.is_checked || !formula.rows.empty())
    return std::nullopt;
  call.outputs = {dense_operand(target.output_dtype(0), formula.outputs[0].shape)};
  if (target.refuses_structure(call) != nullptr) return std::nullopt;
  return SweepCases(target, {target.op->name, {std::move(call)}}, std::move(settings), bits);
}

SweepCases::SweepCases(Target target, Case plain, std::vector<std::vector<Attribute>> settings,
                       int bits)
    : target_(std::move(target)),
      case_(std::move(plain)),
      settings_(std::move(settings)),
      bits_(bits) {
  const int64_t size = case_.calls[0].inputs[0].size();
  chunks_ = ((int64_t{1} << bits) + size - 1) / size;
}

uint64_t SweepCases::pattern(int64_t index, int64_t position) const {
  return (index % chunks_ * case_.calls[0].inputs[0].size() + position) &
         ((uint64_t{1} << bits_) - 1);
}

int64_t SweepCases::fresh_values(int64_t index) const {
  return std::min(case_.calls[0].inputs[0].size(),
                  (int64_t{1} << bits_) - static_cast<int64_t>(pattern(index, 0)));
}

const Case& SweepCases::generate(int64_t index) {
  Call& call = case_.calls[0];
  call.attributes = settings_[setting_of(index)];
  const auto first = static_cast<uint32_t>(pattern(index, 0));
  int shift = bits_;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    Elements& values = call.inputs[i].values;
    const DType dtype = values.dtype();
    shift -= 8 * static_cast<int>(size_of(dtype));
    visit_word(dtype, [&](auto word) {
      using Word = decltype(word);
      const auto infinity =
          static_cast<Word>(format_of(dtype).has_infinity ? encode(dtype, HUGE_VAL) : ~uint64_t{0});
      const auto quiet = static_cast<Word>(
          format_of(dtype).has_infinity && !target_.op->takes_signalling_nans ? encode(dtype, NAN)
                                                                              : 0);
      auto* words = reinterpret_cast<Word*>(values.data());
      write_patterns(first, shift, infinity, quiet, words, values.size());
    });
    ValueWriter(values, target_.input_limit(i).values).enforce_limit();
  }
  return case_;
}

}  // namespace opfuzz
