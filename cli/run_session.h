#pragma once

#include <opfuzz/properties/run.h>

#include "selection.h"

namespace opfuzz::cli {

/// What the commands that run kernels share: their options, the progress line and the output.
class RunSession {
 public:
  explicit RunSession(CLI::App& command);
  /// Adds --seed, --cases, --time and --elements.
  void add_search_options(CLI::App& command);

  /// Makes the run, prints its report, and returns the exit status.
  int run(const std::function<Report(const Host&, const RunOptions&)>& make);

  Selection selection;
  RunOptions options;

 private:
  std::string json_path_;
  bool shows_coverage_ = false;
};

}  // namespace opfuzz::cli
