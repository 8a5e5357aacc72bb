#pragma once

#include "execution/child_process.h"
#include "properties/workers/wire.h"

namespace opfuzz {

/// A worker in a process of its own, which is started again after a crash or a hang.
/// The process ends with the thread that started it.
class WorkerProcess : public Worker {
 public:
  /// What a worker says once it has loaded the kernels.
  struct Greeting {
    std::string origin;
    std::string manifest;
    std::vector<std::string> names;
  };

  /// The command must end up calling serve_as_worker.
  explicit WorkerProcess(Command command);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() override;

  void start() override;
  const Greeting& greeting() const { return greeting_; }

  void execute(const Target& target, const Case& c, Run run, Execution& execution) override;
  SearchResult search(const Target& target, const SearchRequest& request) override;
  SweepResult sweep(const Target& target, const SearchRequest& request) override;
  /// Goes on fuzzing until a failure, the request's time, or a tally of `request.end` cases. The
  /// first call fixes the target and libFuzzer's flags, and nothing else may be asked of the worker
  /// until it restarts.
  SearchResult fuzz(const Target& target, const SearchRequest& request,
                    const std::vector<std::string>& flags);
  const RecentInputs& recent_inputs() const { return state_->recent_inputs; }
  bool is_running() const { return child_.has_value(); }
  SearchProgress& progress() override { return state_->progress; }
  void restart() override {
    if (has_run_kernels_) child_.reset();
  }

 private:
  /// Waits for the reply. If none comes, the process is gone, and the failure says why.
  std::optional<Failure> await(Message& reply, double idle_seconds);
  /// Waits until there is a reply or the process has ended. Returns the limit that it outstayed, if
  /// it had to be killed.
  std::optional<double> watch(double idle_seconds);
  void throw_if_stopped();
  std::optional<Failure> exchange(const Message& request, Message& reply);
  template <class Result>
  Result run_cases(Request kind, const Target& target, const SearchRequest& request,
                   const std::vector<std::string>& flags = {});
  void place_fault(const Target& target, const Case& c, Failure& failure) const;

  Command command_;
  Descriptor memory_;
  SharedState* state_;
  std::optional<Descriptor> socket_;
  std::optional<ChildProcess> child_;
  Greeting greeting_;
  bool has_run_kernels_ = false;
};

}  // namespace opfuzz
