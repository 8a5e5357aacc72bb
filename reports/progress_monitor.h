#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "properties/runs/run.h"
#include "properties/workers/worker_main.h"

namespace opfuzz {

/// While this lives, Ctrl-C and SIGTERM ask the run to stop. Until `finish`, standard error shows
/// its progress: on one line of a terminal, and elsewhere on a new line now and then.
class ProgressMonitor {
 public:
  ProgressMonitor();
  ProgressMonitor(const ProgressMonitor&) = delete;
  ProgressMonitor& operator=(const ProgressMonitor&) = delete;
  ~ProgressMonitor();

  RunProgress& progress() { return progress_; }
  /// Clears the line, and returns what it has seen.
  std::vector<Milestone> finish();
  /// The signal that asked the run to stop, or 0.
  static int stop_signal();

 private:
  void paint();

  RunProgress progress_;
  std::vector<Milestone> timeline_;
  std::array<struct sigaction, kStopSignals.size()> earlier_handlers_{};
  // Not a std::jthread, whose own atomics ThreadSanitizer would take for races in a user's program.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_finished_ = false;
  std::thread painter_;
};

}  // namespace opfuzz
