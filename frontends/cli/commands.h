#pragma once

#include <CLI/App.hpp>
#include <functional>

namespace opfuzz::cli {

/// Runs a parsed command, and returns the exit status.
using Action = std::function<int()>;

struct Subcommand {
  std::string_view name;
  const char* summary;
  const char* examples;
  /// Adds the options.
  Action (*set_up)(CLI::App&);
};

inline std::vector<Subcommand>& subcommands() {
  static std::vector<Subcommand> all;
  return all;
}

/// Returns true, for use in an initialiser.
inline bool add_subcommand(const Subcommand& subcommand) {
  subcommands().push_back(subcommand);
  return true;
}

}  // namespace opfuzz::cli
