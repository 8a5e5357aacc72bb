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
            for (const DType dtype : n.flush_subnormals) names.push_back(in_quotes(name_of(dtype)));
            return fmt::format("[{}]", fmt::join(names, ", "));
          }};
}

const std::vector<Key>& keys() {
  static const std::vector<Key> all{
      dtype_key("compute", &Numerics::compute),
      dtype_key("accumulate", &Numerics::accumulate),
      flush_key(),
      word_key("matmul_inputs", &Numerics::matmul_inputs, {"exact", "tf32", "bf16", "f16"}),
      word_key("rounding", &Numerics::any_rounding, {"nearest", "any"}),
      word_key("nan", &Numerics::nan_unspecified, {"propagate", "unspecified"}),
      word_key("infinity", &Numerics::infinity_unspecified, {"propagate", "unspecified"}),
      word_key("signed_zero", &Numerics::zero_sign_unspecified, {"keep", "unspecified"}),
      tolerance_key("atol", &Numerics::atol),
      tolerance_key("rtol", &Numerics::rtol),
      tolerance_key("qtol", &Numerics::qtol),
      flag_key("equal_nan", &Numerics::equal_nan),
  };
  return all;
}

Accuracy read_accuracy(const Field& field, Accuracy accuracy) {
  const Table table(field, {"ulp", "abs", "ulp_per_x", "abs_range"});
  if (const auto ulp = table.find("ulp")) accuracy.ulp = ulp->size();
  if (const auto abs = table.find("abs")) accuracy.abs = abs->size();
  if (const auto slope = table.find("ulp_per_x")) accuracy.ulp_per_x = slope->size();
  if (const auto range = table.find("abs_range")) {
    const std::vector<Field> ends = range->items(2);
    if (ends.size() != 2 || !(ends[0].real() <= ends[1].real()))
      range->fail("expected [low, high]");
    accuracy.abs_range = {ends[0].real(), ends[1].real()};
  }
  return accuracy;
}

std::string accuracy_text(const Accuracy& accuracy) {
  std::string text = fmt::format("{{ ulp = {}", accuracy.ulp);
  if (accuracy.abs != 0) text += fmt::format(", abs = {}", accuracy.abs);
  if (accuracy.ulp_per_x != 0) text += fmt::format(", ulp_per_x = {}", accuracy.ulp_per_x);
  if (accuracy.abs_range != Accuracy{}.abs_range) {
    text += fmt::format(", abs_range = [{}]", fmt::join(accuracy.abs_range, ", "));
  }
  return text + " }";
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
