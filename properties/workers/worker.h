#pragma once

#include <atomic>

#include "properties/search/sweep.h"

namespace opfuzz {

/// Thrown once a run has been asked to stop. It is no Error, so that only those catch it who keep
/// what has been found.
struct Interrupted {};

struct SearchResult {
  std::optional<Failure> failure;
  Execution execution;  ///< Of the run that failed.
};

/// Runs single cases and whole searches, wherever the kernels are.
class Worker : public Executor {
 public:
  /// Adds to `progress().tally`, and leaves the index of a failure in `progress().index`.
  virtual SearchResult search(const Target& target, const SearchRequest& request) = 0;
  virtual SweepResult sweep(const Target& target, const SearchRequest& request) = 0;
  virtual SearchProgress& progress() = 0;
  /// Loads the kernels now, if they are not loaded. Throws Error if they do not load.
  virtual void start() {}
  /// Forgets whatever earlier cases left in the kernels' process, where that is possible.
  virtual void restart() {}

  /// The longest that one kernel call may take.
  double timeout_seconds = 10;
  /// The time that kernels have spent in long compilations.
  double compile_seconds = 0;
  /// Once this is set, a worker in another process is killed, and its request throws Interrupted.
  const std::atomic<bool>* stop = nullptr;
};

}  // namespace opfuzz
