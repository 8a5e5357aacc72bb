#pragma once

#include "execution/local_executor.h"
#include "properties/workers/worker.h"

namespace opfuzz {

/// What a worker shows of itself. A worker process keeps it in memory that its supervisor shares.
struct WorkerState {
  Heartbeat heartbeat;
  SearchProgress progress;
};

/// Runs kernels in the calling process: in a worker process, or under a debugger.
class InProcessWorker : public Worker {
 public:
  explicit InProcessWorker(KernelLibrary library, SearchDriver driver = {},
                           WorkerState* shared = nullptr)
      : state_(shared != nullptr ? shared : &own_state_),
        executor_(std::move(library), &state_->heartbeat),
        driver_(std::move(driver)) {}

  void execute(const Target& target, const Case& c, Run run, Execution& execution) override {
    executor_.execute(target, c, run, execution);
  }

  SearchResult search(const Target& target, const SearchRequest& request) override {
    Checker checker(executor_);
    SearchResult result{opfuzz::search(checker, target, request, state_->progress, driver_)};
    if (result.failure) result.execution = checker.execution();
    return result;
  }

  SweepResult sweep(const Target& target, const SearchRequest& request) override {
    return measure_sweep(executor_, target, request, state_->progress);
  }

  SearchProgress& progress() override { return state_->progress; }

 private:
  WorkerState own_state_;
  WorkerState* state_;
  LocalExecutor executor_;
  SearchDriver driver_;
};

}  // namespace opfuzz
