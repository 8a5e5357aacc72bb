#include <fmt/format.h>
#include <opfuzz/model/numerics_keys.h>
#include <opfuzz/model/operator.h>

#include "core/document.h"

namespace opfuzz {
namespace {

using Apply = std::function<void(Numerics&)>;

struct Key {
  std::string name;
  std::function<Apply(const Field&)> read;
  /// Empty if the key is not set.
  std::function<std::string(const Numerics&)> write;
};

std::string in_quotes(std::string_view word) { return fmt::format("\"{}\"", word); }

std::string list_text(std::vector<std::string> words) {
  for (std::string& word : words) word = in_quotes(word);
  return fmt::format("[{}]", fmt::join(words, ", "));
}

DType float_dtype(const Field& field, DTypeSet allowed) {
  const DType dtype = field.dtype();
  if (!allowed.contains(dtype)) field.fail(fmt::format("{} cannot be used here", name_of(dtype)));
  return dtype;
}

/// A key with a word for each value of an enum or a flag.
template <class Member>
Key word_key(const char* name, Member Numerics::* member, const std::vector<std::string>& words) {
  return {name,
          [=](const Field& field) -> Apply {
            return [member, value = static_cast<Member>(field.word(words))](Numerics& n) {
              n.*member = value;
            };
          },
          [=](const Numerics& n) { return in_quotes(words[static_cast<size_t>(n.*member)]); }};
}

Key dtype_key(const char* name, std::optional<DType> Numerics::* member) {
  return {name,
          [=](const Field& field) -> Apply {
            return
                [member, value = float_dtype(field, kFloats)](Numerics& n) { n.*member = value; };
          },
          [=](const Numerics& n) { return n.*member ? in_quotes(name_of(*(n.*member))) : ""; }};
}

Key tolerance_key(const char* name, std::optional<double> Numerics::* member) {
  return {name,
          [=](const Field& field) -> Apply {
            return [member, value = field.size()](Numerics& n) { n.*member = value; };
          },
          [=](const Numerics& n) { return n.*member ? fmt::format("{}", *(n.*member)) : ""; }};
}

Key flag_key(const char* name, std::optional<bool> Numerics::* member) {
  return {name,
          [=](const Field& field) -> Apply {
            return [member, value = field.flag()](Numerics& n) { n.*member = value; };
          },
          [=](const Numerics& n) { return n.*member ? fmt::format("{}", *(n.*member)) : ""; }};
}

Key flush_key() {
  return {"flush_subnormals",
          [](const Field& field) -> Apply {
            DTypeSet dtypes;
            for (const Field& item : field.items())
              dtypes.insert(float_dtype(item, kFloats | kFloat8s));
            return [dtypes](Numerics& n) { n.flush_subnormals = dtypes; };
          },
          [](const Numerics& n) {
            std::vector<std::string> names;
            for (const DType dtype : n.flush_subnormals) names.emplace_back(name_of(dtype));
            return list_text(names);
          }};
}

Key sum_order_key() {
  constexpr SumOrder kPairwise{.block = 1};
  const auto read = [=](const Field& field) -> Apply {
    SumOrder order;
    if (field.json().is_object()) {
      const Table table(field, {"lanes", "block"});
      if (const auto lanes = table.find("lanes")) order.lanes = lanes->integer(1, kMaxCaseElements);
      if (const auto block = table.find("block")) order.block = block->integer(1, kMaxCaseElements);
    } else if (field.word({"any", "pairwise"}) == 1) {
      order = kPairwise;
    }
    return [order](Numerics& n) { n.sum_order = order; };
  };
  return {"sum_order", read, [=](const Numerics& n) {
            const auto [lanes, block] = n.sum_order;
            if (lanes == 1 && block <= 1) return in_quotes(block == 0 ? "any" : "pairwise");
            return fmt::format("{{ lanes = {}{} }}", lanes,
                               block == 0 ? "" : fmt::format(", block = {}", block));
          }};
}

Key cancellation_key() {
  // Above the worst case of Winograd's F(4, 3). More would only be a tolerance.
  static constexpr double kMost = 4096;
  return {"cancellation",
          [](const Field& field) -> Apply {
            const double roundings = field.size();
            if (roundings > kMost || (roundings > 0 && roundings < 1))
              field.fail(fmt::format("expected 0, or a number of roundings from 1 to {}", kMost));
            return [roundings](Numerics& n) { n.cancellation = roundings; };
          },
          [](const Numerics& n) { return fmt::format("{}", n.cancellation); }};
}

Key conventions_key() {
  const auto read = [](const Field& field) -> Apply {
    std::vector<std::string> known;
    for (const std::string& name : operator_names()) {
      for (const std::string& convention : find_operator(name).conventions) {
        if (std::ranges::count(known, convention) == 0) known.push_back(convention);
      }
    }
    Numerics listed;
    for (const Field& item : field.items()) listed.follow(known[item.word(known)]);
    return [names = listed.conventions](Numerics& n) { n.conventions = names; };
  };
  return {"conventions", read, [](const Numerics& n) { return list_text(n.conventions); }};
}

Key invariant_key() {
  static constexpr std::array kMembers{&Invariances::runs, &Invariances::batch,
                                       &Invariances::layout};
  static const std::vector<std::string> kWords{"runs", "batch", "layout"};
  return {"invariant",
          [](const Field& field) -> Apply {
            Invariances listed;
            for (const Field& item : field.items()) listed.*kMembers[item.word(kWords)] = true;
            return [listed](Numerics& n) { n.invariant = listed; };
          },
          [](const Numerics& n) {
            std::vector<std::string> words;
            for (size_t i = 0; i < kMembers.size(); ++i) {
              if (n.invariant.*kMembers[i]) words.push_back(kWords[i]);
            }
            return list_text(words);
          }};
}

Key activations_key() {
  const auto read = [](const Field& field) -> Apply {
    std::optional<Activations> quantized;
    if (field.json().is_object()) {
      const Table table(field, {"block", "levels", "scale", "zero_point"});
      quantized.emplace();
      if (const auto block = table.find("block")) quantized->block = block->integer(1, 1 << 16);
      if (const auto levels = table.find("levels"))
        quantized->levels = levels->integer(1, INT16_MAX);
      if (const auto scale = table.find("scale")) quantized->scale = float_dtype(*scale, kFloats);
      if (const auto point = table.find("zero_point")) quantized->is_symmetric = !point->flag();
    } else {
      field.word({"exact"});
    }
    return [quantized](Numerics& n) { n.activations = quantized; };
  };
  return {"activations", read, [](const Numerics& n) {
            if (!n.activations) return in_quotes("exact");
            const auto [block, levels, scale, is_symmetric] = *n.activations;
            return fmt::format("{{ {}levels = {}{}{} }}",
                               block == 0 ? "" : fmt::format("block = {}, ", block), levels,
                               scale == DType::f32 ? "" : ", scale = " + in_quotes(name_of(scale)),
                               is_symmetric ? "" : ", zero_point = true");
          }};
}

Key fraction_bits_key() {
  return {
      "multiplier_fraction_bits",
      [](const Field& field) -> Apply {
        return [bits = field.integer(1, 31)](Numerics& n) { n.multiplier_fraction_bits = bits; };
      },
      [](const Numerics& n) {
        return n.multiplier_fraction_bits == 0 ? "" : std::to_string(n.multiplier_fraction_bits);
      }};
}

const std::vector<Key>& keys() {
  static const std::vector<Key> all{
      dtype_key("compute", &Numerics::compute),
      dtype_key("accumulate", &Numerics::accumulate),
      flush_key(),
      word_key("matmul_inputs", &Numerics::matmul_inputs,
               {"exact", "tf32", "bf16", "f16", "tf32x3", "bf16x3"}),
      word_key("rounding", &Numerics::any_rounding, {"nearest", "any"}),
      word_key("nan", &Numerics::nan_unspecified, {"propagate", "unspecified"}),
      word_key("infinity", &Numerics::infinity_unspecified, {"propagate", "unspecified"}),
      word_key("signed_zero", &Numerics::zero_sign_unspecified, {"keep", "unspecified"}),
      sum_order_key(),
      word_key("means", &Numerics::running_means, {"sum", "running"}),
      word_key("integer_sums", &Numerics::saturating_sums, {"wrap", "saturate"}),
      word_key("intermediates", &Numerics::stored_intermediates, {"kept", "stored"}),
      word_key("requantize", &Numerics::requantize,
               {"float", "float_away", "fixed_once", "fixed_twice"}),
      fraction_bits_key(),
      activations_key(),
      cancellation_key(),
      conventions_key(),
      invariant_key(),
      tolerance_key("atol", &Numerics::atol),
      tolerance_key("rtol", &Numerics::rtol),
      tolerance_key("qtol", &Numerics::qtol),
      flag_key("equal_nan", &Numerics::equal_nan),
  };
  return all;
}

Accuracy::Range read_range(const Field& field) {
  const std::vector<Field> ends = field.items(2);
  if (ends.size() != 2 || !(ends[0].real() <= ends[1].real())) field.fail("expected [low, high]");
  return {ends[0].real(), ends[1].real()};
}

constexpr std::array<std::pair<const char*, double Accuracy::*>, 4> kErrors{
    {{"ulp", &Accuracy::ulp},
     {"abs", &Accuracy::abs},
     {"ulp_per_x", &Accuracy::ulp_per_x},
     {"local_ulp", &Accuracy::local_ulp}}};
constexpr std::array<std::pair<const char*, Accuracy::Range Accuracy::*>, 3> kRanges{
    {{"abs_range", &Accuracy::abs_range},
     {"local_range", &Accuracy::local_range},
     {"domain", &Accuracy::domain}}};

Accuracy read_accuracy(const Field& field, Accuracy accuracy) {
  std::vector<std::string> names;
  for (const auto& error : kErrors) names.emplace_back(error.first);
  for (const auto& range : kRanges) names.emplace_back(range.first);
  const Table table(field, names);
  for (const auto& [name, member] : kErrors) {
    if (const auto error = table.find(name)) accuracy.*member = error->size();
  }
  for (const auto& [name, member] : kRanges) {
    if (const auto range = table.find(name)) accuracy.*member = read_range(*range);
  }
  if (table.find("local_ulp").has_value() != table.find("local_range").has_value())
    field.fail("give both 'local_ulp' and 'local_range', or neither");
  return accuracy;
}

std::string accuracy_text(const Accuracy& accuracy) {
  std::vector<std::string> parts;
  for (const auto& [name, member] : kErrors) {
    if (parts.empty() || accuracy.*member != 0)
      parts.push_back(fmt::format("{} = {}", name, accuracy.*member));
  }
  for (const auto& [name, member] : kRanges) {
    const bool is_set = member == &Accuracy::local_range
                            ? accuracy.local_ulp != 0
                            : accuracy.*member != Accuracy::kEverywhere;
    if (is_set) parts.push_back(fmt::format("{} = [{}]", name, fmt::join(accuracy.*member, ", ")));
  }
  return fmt::format("{{ {} }}", fmt::join(parts, ", "));
}

std::vector<Setting> read_functions(const Field& functions) {
  std::vector<std::string> names = operator_names();
  names.insert(names.end(), kFunctionNames.begin(), kFunctionNames.end());
  std::vector<Setting> settings;
  for (const auto& [typed, field] : functions.members()) {
    const std::string name = folded(typed);
    if (std::ranges::count(names, name) == 0) field.fail(unknown_name("function", typed, names));
    const Accuracy accuracy = read_accuracy(field, usual_accuracy(name));
    settings.push_back(
        {"functions." + name, field.place(), [=](Numerics& n) { n.functions[name] = accuracy; }});
  }
  return settings;
}

}  // namespace

std::vector<NumericsLine> numerics_lines(const Numerics& numerics) {
  std::vector<NumericsLine> lines;
  for (const Key& key : keys()) {
    if (std::string value = key.write(numerics); !value.empty())
      lines.push_back({key.name, std::move(value)});
  }
  for (const auto& [name, accuracy] : numerics.functions) {
    lines.push_back({"functions." + name, accuracy_text(accuracy)});
  }
  return lines;
}

std::vector<NumericsLine> changed_lines(const Numerics& numerics, const Numerics& base) {
  std::vector<NumericsLine> lines = numerics_lines(numerics);
  const std::vector<NumericsLine> before = numerics_lines(base);
  std::erase_if(lines,
                [&](const NumericsLine& line) { return std::ranges::count(before, line) > 0; });
  return lines;
}

std::vector<Setting> read_settings(const std::string& key, const Field& value) {
  if (folded(key) == "functions") return read_functions(value);
  std::vector<std::string> known{"functions"};
  for (const Key& candidate : keys()) {
    if (candidate.name == folded(key))
      return {{candidate.name, value.place(), candidate.read(value)}};
    known.push_back(candidate.name);
  }
  value.fail(unknown_name("key", key, known));
}

Numerics parse_numerics(std::string_view toml, const std::string& origin, Numerics base) {
  const Document document = Document::from_toml(toml, origin);
  for (const auto& [key, value] : document.root().members()) {
    for (const Setting& setting : read_settings(key, value)) setting.apply(base);
  }
  return base;
}

}  // namespace opfuzz
