#pragma once

#include "properties/runs/target_run.h"
#include "properties/workers/worker_process.h"

namespace opfuzz {

/// One job's fuzzing of one target, which is done in turns.
class TargetCampaign {
 public:
  /// Failures are shrunk on `worker`, so that `fuzzer` keeps what it has learnt.
  TargetCampaign(const Target& target, Shard shard, const Corpus& corpus, Worker& worker,
                 WorkerProcess& fuzzer, const RunOptions& options);

  /// Fuzzes for about this long, shrinking included. A target that only shows its known failures
  /// again ends its turn early.
  void take_turn(double seconds);
  bool is_finished();
  Report finish();

 private:
  void begin();
  void run_slice(double seconds);
  void handle(SearchResult result);
  std::vector<std::string> engine_flags();
  void forget_input(std::span<const uint8_t> input) const;

  const Corpus& corpus_;
  Worker& worker_;
  WorkerProcess& fuzzer_;
  const RunOptions& options_;
  TargetRun run_;
  std::filesystem::path inputs_;  ///< libFuzzer's corpus. Empty if it cannot be written.
  Choices seeds_;
  std::vector<std::string> flags_;  ///< Those that the running fuzzer was started with.
  int64_t most_cases_ = INT64_MAX;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool has_just_failed_ = false;
};

}  // namespace opfuzz
