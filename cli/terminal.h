#pragma once

// Progress and colour, which appear only on a terminal.

#include <opfuzz/properties/run.h>

#include <thread>

namespace opfuzz::cli {

/// While this lives, standard error shows a run's progress, and Ctrl-C asks the run to stop.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  RunProgress& progress() { return progress_; }
  /// Clears the line, and returns what it has seen.
  std::vector<Milestone> finish();

 private:
  RunProgress progress_;
  std::vector<Milestone> timeline_;
  std::jthread painter_;
};

void print_finding(std::string_view text);

}  // namespace opfuzz::cli
