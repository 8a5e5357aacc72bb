#include "selection.h"

#include <fmt/format.h>

#include "command_line.h"

namespace opfuzz::cli {

void Selection::add_plugin_options(CLI::App& command, bool is_required) {
  command
      .add_option("plugin", plugin_,
                  "A shared library that implements plugin.h, a Python file, or a bundled name "
                  "such as demo")
      ->required(is_required)
      ->type_name("");
  const auto add_filter = [&](const char* name, std::vector<std::string>& names, const char* help) {
    command.add_option(name, names, help)->allow_extra_args(false)->type_name("NAME");
  };
  add_filter("--op", filter.ops, "Only this operator (repeatable)");
  add_filter("--kernel", filter.kernels, "Only this kernel (repeatable)");
  add_filter("--dtype", filter.dtypes, "Only this type, or a pair such as f32-f16 (repeatable)");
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
  return filter.ops.empty() ||
         std::ranges::any_of(split_names(filter.ops),
                             [&](const std::string& name) { return &find_operator(name) == &op; });
}

bool Selection::wants(DType dtype) const {
  return filter.dtypes.empty() ||
         std::ranges::any_of(split_names(filter.dtypes), [&](const std::string& label) {
           return parse_type_label(label).dtype == dtype;
         });
}

Profile Selection::profile(Profile base) const {
  if (!profile_.empty()) base = Profile::load(profile_);
  for (const std::string& line : overrides_) base.override_with(line, "--numerics");
  return base;
}

Host Selection::open() const {
  Host host = caller().open(plugin_, in_process);
  filter.apply(host.manifest);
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
  std::vector<std::string> words = caller().program();
  words.insert(words.end(), {"replay", absolute_if_file(plugin_), path, "--kernel", target.kernel});
  const std::string& profile = replay_profile_.empty() ? profile_ : replay_profile_;
  if (!profile.empty()) words.insert(words.end(), {"--profile", absolute_if_file(profile)});
  for (const std::string& line : overrides_) words.insert(words.end(), {"--numerics", line});
  if (!timeout.empty()) words.insert(words.end(), {"--timeout", timeout});
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace opfuzz::cli
