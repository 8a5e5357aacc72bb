#pragma once

#include <CLI/App.hpp>

#include "properties/runs/target_filter.h"
#include "properties/workers/host.h"

namespace opfuzz::cli {

/// The options that choose a plugin, its kernels and the profile to judge them under.
class Selection {
 public:
  void add_plugin_options(CLI::App& command, bool is_required = true);
  void add_profile_options(CLI::App& command);

  bool has_plugin() const { return !plugin_.empty(); }
  bool names_operators() const { return !filter.ops.empty(); }
  bool wants(const Operator& op) const;
  bool wants(DType dtype) const;
  /// Throws Error if a filter matches nothing.
  Host open() const;
  /// `base`, or the profile that was asked for, with the overrides.
  Profile profile(Profile base) const;
  /// The command that replays a case with these options.
  std::string replay_command(const Target& target, const std::filesystem::path& path) const;

  /// Names another profile in replay commands.
  void replay_under(std::string profile) { replay_profile_ = std::move(profile); }

  bool in_process = false;
  std::string timeout;  ///< As it was typed, for replay commands.
  TargetFilter filter;

 private:
  std::string plugin_;
  std::string profile_;
  std::string replay_profile_;
  std::vector<std::string> overrides_;
};

}  // namespace opfuzz::cli
