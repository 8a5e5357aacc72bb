#include "model/manifest.h"

#include <fmt/format.h>

#include "model/manifest_limits.h"

namespace opfuzz {
namespace {

constexpr int64_t kAbi = 1;

/// A kernel's table may give the weights' type under their own name.
std::optional<DType> declared_weight_type(const Table& table, const Signature& signature) {
  const std::optional<Field> inputs = table.find("inputs");
  if (!inputs) return std::nullopt;
  for (const auto& [name, input] : inputs->members()) {
    const int position = signature.find_input(folded(name));
    if (position < 0 || signature.inputs[position].text.role != TypeRole::weights) continue;
    for (const auto& [key, value] : input.members()) {
      if (folded(key) == "dtype") return value.dtype();
    }
  }
  return std::nullopt;
}

std::vector<Target> read_types(const Table& table, const Operator& op) {
  std::vector<Target> targets;
  const std::optional<Field> results = table.find("to");
  for (const Field& entry : table["dtypes"].items()) {
    const std::string_view label = entry.text();
    std::vector<DType> result_dtypes;
    const auto types = entry.blame([&] { return parse_type_label(label); });
    const DType dtype = types.dtype;
    const DType weights = declared_weight_type(table, op.signature).value_or(types.weights);
    if (types.weights != dtype && types.weights != weights)
      entry.fail("`inputs` gives the weights another type");
    if (types.result) {
      result_dtypes.push_back(*types.result);
    } else if (results || !(op.result_types.empty() ||
                            (op.requantizes() && op.result_types.contains(dtype)))) {
      for (const Field& result : table["to"].items()) result_dtypes.push_back(result.dtype());
    } else {
      result_dtypes.push_back(dtype);
    }
    for (const DType result : result_dtypes) {
      const auto is_twin = [&](const Target& other) {
        return other.dtype == dtype && other.weight_dtype == weights &&
               other.result_dtype == result;
      };
      if (std::ranges::any_of(targets, is_twin)) continue;
      targets.push_back(entry.blame([&] { return Target(op.name, dtype, weights, result); }));
    }
  }
  if (targets.empty()) table["dtypes"].fail("a kernel needs at least one type");
  return targets;
}

using Pairings = std::vector<std::pair<std::string, Field>>;

void read_kernel(const std::string& key, const Field& field, bool is_named, Manifest& manifest,
                 Pairings& pairings) {
  std::vector<std::string> keys = limit_keys();
  keys.insert(keys.end(), {"dtypes", "to", "numerics", "profile", "versus", "budget"});
  if (is_named) keys.emplace_back("op");
  const Table table(field, keys);
  const Field op_field = is_named ? table["op"] : field;
  const std::string& op_name = is_named ? op_field.text() : key;
  const Operator& op = *op_field.blame([&] { return &find_operator(op_name); });
  const std::string kernel = is_named ? key : op.name;
  if (const auto numerics = table.find("numerics")) {
    manifest.profile.add(*numerics, is_named ? "" : op.name, is_named ? kernel : "");
  }
  if (const auto profile = table.find("profile")) manifest.profile.inherit(*profile, {}, kernel);
  if (const auto other = table.find("versus")) pairings.emplace_back(kernel, *other);
  // Such a table only gives numerics to the operator's named kernels.
  if (!is_named && field.json().size() == 1 && table.find("numerics")) return;
  if (std::ranges::count(manifest.targets, kernel, &Target::kernel) > 0) {
    field.fail(fmt::format("there is already a kernel named '{}'", kernel));
  }
  manifest.kernels.push_back(kernel);
  if (const auto budget = table.find("budget")) {
    if (!(budget->real() >= 0.001 && budget->real() <= 1000))
      budget->fail("expected a factor from 0.001 to 1000");
    manifest.budgets[kernel] = budget->real();
  }
  for (Target& target : read_types(table, op)) {
    target.kernel = kernel;
    read_limits(table, target);
    manifest.targets.push_back(std::move(target));
  }
}

void pair_up(const std::string& kernel, const Field& other, Manifest& manifest) {
  std::vector<std::string> candidates;
  for (const Target& ours : manifest.targets) {
    for (const Target& theirs : manifest.targets) {
      if (ours.kernel != kernel || theirs.kernel == kernel || ours.op != theirs.op ||
          ours.type_label() != theirs.type_label())
        continue;
      candidates.push_back(theirs.kernel);
      if (theirs.kernel != other.text()) continue;
      manifest.counterparts.emplace(std::pair(ours.kernel, ours.type_label()), theirs);
      manifest.counterparts.emplace(std::pair(theirs.kernel, ours.type_label()), ours);
    }
  }
  if (std::ranges::count(candidates, other.text()) > 0) return;
  other.fail(unknown_name("kernel of this operator and type", other.text(), candidates));
}

}  // namespace

ProfileQuery query_for(DType dtype, DType result_dtype) {
  constexpr DTypeSet kQuantized = kBytes | kNibbles;
  // A conversion from integers rounds in its result's type.
  return {.dtype = !is_float(dtype) && is_float(result_dtype) ? result_dtype : dtype,
          .is_quantized = kQuantized.contains(dtype) || kQuantized.contains(result_dtype),
          .types = fmt::format("{}-{}", name_of(dtype), name_of(result_dtype))};
}

ProfileQuery query_for(const Target& target) {
  ProfileQuery query = query_for(target.dtype, target.result_dtype);
  query.op = target.op->name;
  query.kernel = target.kernel;
  if (target.weight_dtype != target.dtype) query.weights = name_of(target.weight_dtype);
  return query;
}

Manifest Manifest::parse(std::string_view toml, const std::string& origin) {
  const Document document = Document::from_toml(toml, origin);
  // A later ABI may have keys that this release does not know, so this is looked at first.
  for (const auto& [key, value] : document.root().members()) {
    if (folded(key) != "abi" || value.integer(1) <= kAbi) continue;
    value.fail(
        fmt::format("ABI {} is newer than this opfuzz, which knows {}", value.integer(), kAbi));
  }
  const Table top(document.root(), {"abi", "name", "profile", "numerics", "ops", "kernels"});
  top["abi"].integer();
  Manifest manifest;
  if (const auto name = top.find("name")) manifest.name = name->text();
  if (const auto profile = top.find("profile")) manifest.profile.inherit(*profile, {}, "");
  if (const auto numerics = top.find("numerics")) manifest.profile.add(*numerics, "", "");
  Pairings pairings;
  for (const bool is_named : {false, true}) {
    const std::optional<Field> section = top.find(is_named ? "kernels" : "ops");
    if (!section) continue;
    for (const auto& [key, field] : section->members())
      read_kernel(key, field, is_named, manifest, pairings);
  }
  if (manifest.targets.empty())
    document.root().fail("it declares no kernel under [ops] or [kernels]");
  for (const auto& [kernel, other] : pairings) pair_up(kernel, other, manifest);
  manifest.use_profile(manifest.profile);
  return manifest;
}

void Manifest::use_profile(Profile replacement) {
  profile = std::move(replacement);
  for (Target& target : targets) target.set_numerics(profile.look_up(query_for(target)));
  for (auto& [key, target] : counterparts) target.set_numerics(profile.look_up(query_for(target)));
}

const Target* Manifest::counterpart_of(const Target& target) const {
  const auto found = counterparts.find({target.kernel, target.type_label()});
  return found == counterparts.end() ? nullptr : &found->second;
}

}  // namespace opfuzz
