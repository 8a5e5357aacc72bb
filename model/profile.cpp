#include "model/profile.h"

#include <opfuzz/model/operator.h>

#include "core/document.h"
#include "core/files.h"

namespace opfuzz {
namespace {

constexpr int kOverrideRank = 100;
constexpr int kMostAncestors = 16;
constexpr std::string_view kQuantized = "quantized";

const std::map<std::string, std::string_view>& built_in() {
  static const std::map<std::string, std::string_view> texts{
#include "built_in_profiles.inc"
  };
  return texts;
}

}  // namespace

TypeLabel parse_type_label(std::string_view label) {
  const size_t first = label.find('-');
  const size_t last = label.rfind('-');
  const DType dtype = parse_dtype(label.substr(0, first));
  if (first == std::string_view::npos) return {dtype, dtype, std::nullopt};
  return {dtype, first == last ? dtype : parse_dtype(label.substr(first + 1, last - first - 1)),
          parse_dtype(label.substr(last + 1))};
}

std::vector<std::string> Profile::built_in_names() {
  std::vector<std::string> names;
  for (const auto& entry : built_in()) names.push_back(entry.first);
  return names;
}

Profile Profile::load(std::string_view name_or_path, const std::filesystem::path& folder) {
  if (const auto found = built_in().find(folded(name_or_path)); found != built_in().end()) {
    Profile profile = parse(found->second, found->first, folder);
    profile.name = found->first;
    return profile;
  }
  const std::filesystem::path path = folder / name_or_path;
  std::error_code unreadable;
  if (name_or_path.find_first_of("./") == std::string_view::npos && !exists(path, unreadable)) {
    throw Error(unknown_name("profile", name_or_path, built_in_names()));
  }
  return parse(read_file(path, Document::kMaxTomlBytes), path.string(), path.parent_path());
}

Profile Profile::parse(std::string_view toml, const std::string& origin,
                       const std::filesystem::path& folder) {
  const Document document = Document::from_toml(toml, origin);
  if (document.root().json().empty()) document.root().fail("the profile is empty");
  const Table top(document.root(), {"name", "profile", "source", "numerics", "ops", "kernels"});
  Profile profile;
  if (const auto parent = top.find("profile")) profile.inherit(*parent, folder, "");
  const auto name = top.find("name");
  profile.name = name ? name->text() : origin;
  if (const auto source = top.find("source")) profile.source = source->text();
  if (const auto numerics = top.find("numerics")) profile.add(*numerics, "", "");
  for (const bool by_kernel : {false, true}) {
    const std::optional<Field> section = top.find(by_kernel ? "kernels" : "ops");
    if (!section) continue;
    for (const auto& member : section->members()) {
      const std::string& key = member.first;
      const std::string op =
          by_kernel ? "" : member.second.blame([&] { return find_operator(key).name; });
      profile.add(Table(member.second, {"numerics"})["numerics"], op, by_kernel ? key : "");
    }
  }
  return profile;
}

void Profile::inherit(const Field& name_or_path, const std::filesystem::path& folder,
                      const std::string& kernel) {
  thread_local int ancestors = 0;
  const std::string& text = name_or_path.text();
  if (ancestors == kMostAncestors)
    throw Error("profiles inherit in a circle, or more than 16 deep");
  ++ancestors;
  try {
    std::shared_ptr<const Profile>& parent = loaded_[folder / text];
    if (!parent) parent = std::make_shared<Profile>(load(text, folder));
    parents_[kernel] = parent;
  } catch (const Error& error) {
    if (--ancestors > 0) throw;
    name_or_path.fail(error.what());
  }
  --ancestors;
  if (!kernel.empty()) return;
  name = parents_[kernel]->name;
  source = parents_[kernel]->source;
}

void Profile::add(const Field& numerics, const std::string& op, const std::string& kernel) {
  // What holds for an operator holds for its gradient, unless that has a section of its own.
  const auto add_table = [&](const std::string& type, const std::string& key, const Field& value) {
    const int rank =
        (kernel.empty() ? 0 : 16) + (op.empty() ? 0 : (op.ends_with(kBackwardSuffix) ? 8 : 4)) +
        (type.empty() ? 0
                      : (type.find('-') != std::string::npos ? 3 : (type == kQuantized ? 2 : 1)));
    for (Setting& setting : read_settings(key, value)) {
      const auto is_twin = [&](const Rule& rule) {
        return std::tie(rule.op, rule.kernel, rule.type, rule.setting.key) ==
               std::tie(op, kernel, type, setting.key);
      };
      if (std::ranges::any_of(rules_, is_twin))
        value.fail("the key is given twice, in different letter case");
      rules_.push_back({rank, op, kernel, type, std::move(setting)});
    }
  };
  for (const auto& [key, value] : numerics.members()) {
    const std::string type = folded(key);
    // Three keys take tables of their own. Their misspellings should be told so too.
    if (!value.json().is_object() || type.starts_with("func") || type.starts_with("sum") ||
        type.starts_with("act")) {
      add_table("", key, value);
      continue;
    }
    if (type != kQuantized) value.blame([&] { return parse_type_label(type); });
    if (std::ranges::count(type, '-') > 1)
      value.fail("name the weights' type alone, as in numerics.q4_0");
    for (const auto& [inner_key, inner_value] : value.members())
      add_table(type, inner_key, inner_value);
  }
}

void Profile::override_with(std::string_view toml, const std::string& origin) {
  const Document document = Document::from_toml(toml, origin);
  for (const auto& [key, value] : document.root().members()) {
    for (Setting& setting : read_settings(key, value)) {
      setting.place = origin;
      rules_.push_back({kOverrideRank, "", "", "", std::move(setting)});
    }
  }
}

std::vector<const Setting*> Profile::settings(const ProfileQuery& query) const {
  std::vector<const Rule*> rules;
  for (const Rule& rule : rules_) {
    const bool type_fits = rule.type.empty() || rule.type == query.types ||
                           rule.type == query.weights ||
                           (query.dtype && rule.type == name_of(*query.dtype)) ||
                           (query.is_quantized && rule.type == kQuantized);
    if (type_fits &&
        (rule.op.empty() || rule.op == query.op ||
         rule.op + std::string(kBackwardSuffix) == query.op) &&
        (rule.kernel.empty() || rule.kernel == query.kernel)) {
      rules.push_back(&rule);
    }
  }
  std::ranges::stable_sort(rules, {}, &Rule::rank);
  std::vector<const Setting*> all;
  const auto parent = parents_.find(parents_.contains(query.kernel) ? query.kernel : "");
  if (parent != parents_.end()) all = parent->second->settings(query);
  for (const Rule* rule : rules) all.push_back(&rule->setting);
  return all;
}

Numerics Profile::look_up(const ProfileQuery& query) const {
  Numerics numerics;
  for (const Setting* setting : settings(query)) setting->apply(numerics);
  return numerics;
}

std::map<std::string, std::string> Profile::places(const ProfileQuery& query) const {
  std::map<std::string, std::string> by_key;
  for (const Setting* setting : settings(query)) by_key[setting->key] = setting->place;
  return by_key;
}

}  // namespace opfuzz
