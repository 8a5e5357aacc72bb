#pragma once

#include <CLI/App.hpp>
#include <functional>

namespace opfuzz::cli {

/// Runs a parsed command, and returns the exit status.
using Action = std::function<int()>;

// Each adds its options to a subcommand.
Action set_up_check(CLI::App& command);
Action set_up_replay(CLI::App& command);
Action set_up_sweep(CLI::App& command);
Action set_up_calibrate(CLI::App& command);
Action set_up_compare(CLI::App& command);
Action set_up_profile(CLI::App& command);
Action set_up_list(CLI::App& command);

}  // namespace opfuzz::cli
