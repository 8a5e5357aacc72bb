#include "selection.h"

#include <fmt/format.h>
#include <opfuzz/properties/execution/child_process.h>

namespace opfuzz::cli {
namespace {

/// Keeps the targets that have one of the wanted names.
template <class Names>
void keep_named(std::vector<Target>& targets, const std::vector<std::string>& wanted,
                const char* what, const Names& names_of) {
  if (wanted.empty()) return;
  const auto has = [&](const Target& target, const std::string& name) {
    return std::ranges::count(names_of(target), folded(name), folded) > 0;
  };
  for (const std::string& name : wanted) {
    if (std::ranges::any_of(targets, [&](const Target& target) { return has(target, name); }))
      continue;
    std::vector<std::string> known;
    for (const Target& target : targets) {
      if (std::ranges::count(known, names_of(target)[0]) == 0) known.push_back(names_of(target)[0]);
    }
    throw Error(
        fmt::format("no selected kernel has that {}: {}", what, unknown_name(what, name, known)));
  }
  std::erase_if(targets, [&](const Target& target) {
    return std::ranges::none_of(wanted, [&](const std::string& name) { return has(target, name); });
  });
}

}  // namespace

void Selection::add_plugin_options(CLI::App& command, bool is_required) {
  command
      .add_option("plugin", plugin_,
                  "A shared library that implements plugin.h, or a bundled name such as demo")
      ->required(is_required)
      ->type_name("");
  const auto add_filter = [&](const char* name, std::vector<std::string>& names, const char* help) {
    command.add_option(name, names, help)
        ->allow_extra_args(false)
        ->delimiter(',')
        ->type_name("NAME");
  };
  add_filter("--op", ops_, "Only this operator (repeatable)");
  add_filter("--kernel", kernels_, "Only this kernel (repeatable)");
  add_filter("--dtype", dtypes_, "Only this type, or a pair such as f32-f16 (repeatable)");
}

void Selection::add_profile_options(CLI::App& command) {
  command
      .add_option("--profile", profile_,
                  "Judge under this profile, in place of what the plugin declares")
      ->type_name("NAME|FILE");
  command
      .add_option("--numerics", overrides_,
                  "Override one key, as in 'compute = \"f16\"' (repeatable)")
      ->allow_extra_args(false)
      ->type_name("TOML");
}

bool Selection::wants(const Operator& op) const {
  return ops_.empty() || std::ranges::any_of(ops_, [&](const std::string& name) {
           return &find_operator(name) == &op;
         });
}

bool Selection::wants(DType dtype) const {
  return dtypes_.empty() || std::ranges::any_of(dtypes_, [&](const std::string& label) {
           return parse_type_label(label).first == dtype;
         });
}

Profile Selection::profile(Profile base) const {
  if (!profile_.empty()) base = Profile::load(profile_);
  for (const std::string& line : overrides_) base.override_with(line, "--numerics");
  return base;
}

Host Selection::open() const {
  Host host = Host::for_plugin(plugin_, in_process);
  std::vector<Target>& targets = host.manifest.targets;
  for (const std::string& name : ops_) find_operator(name);
  keep_named(targets, ops_, "operator",
             [](const Target& target) { return std::array{target.op->name}; });
  keep_named(targets, kernels_, "kernel", [&](const Target& target) {
    const Target* other = includes_counterparts ? host.manifest.counterpart_of(target) : nullptr;
    return std::array{target.kernel, other == nullptr ? target.kernel : other->kernel};
  });
  keep_named(targets, dtypes_, "type", [](const Target& target) {
    return std::array{std::string(name_of(target.dtype)), target.type_label()};
  });
  host.manifest.use_profile(profile(host.manifest.profile));
  return host;
}

std::string Selection::replay_command(const Target& target,
                                      const std::filesystem::path& path) const {
  const auto absolute_if_file = [](const std::string& name) {
    return name.find_first_of("./") == std::string::npos
               ? name
               : std::filesystem::absolute(name).lexically_normal().string();
  };
  std::vector<std::string> words{own_executable(), "replay",     absolute_if_file(plugin_), path,
                                 "--kernel",       target.kernel};
  const std::string& profile = replay_profile_.empty() ? profile_ : replay_profile_;
  if (!profile.empty()) words.insert(words.end(), {"--profile", absolute_if_file(profile)});
  for (const std::string& line : overrides_) words.insert(words.end(), {"--numerics", line});
  if (!timeout.empty()) words.insert(words.end(), {"--timeout", timeout});
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace opfuzz::cli
