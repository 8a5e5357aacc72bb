#pragma once

#include "properties/runs/run.h"
#include "properties/runs/target_filter.h"
#include "properties/workers/fuzz_engine.h"
#include "properties/workers/in_process_worker.h"

namespace opfuzz {

/// Of the target with the same kernel and types, or else the size of the list.
size_t position_in(const std::vector<Target>& targets, const Target& wanted);

/// The first two bytes of a libFuzzer target's input choose among the declared targets. If that one
/// is not selected, they choose among those that are. Returns a position in `selected`.
size_t choose_target(Choices& choices, const std::vector<Target>& declared,
                     const std::vector<Target>& selected);

/// Makes a case of a fuzzer's bytes, and checks it in this process.
class FuzzTarget {
 public:
  FuzzTarget(const KernelLibrary& library, const TargetFilter& filter, RunOptions options);

  /// For a failure, saves and shrinks the case, and returns the finding.
  std::optional<Finding> run(std::span<const uint8_t> bytes, FuzzSignals& signals);

 private:
  std::vector<Target> declared_;
  std::vector<Target> selected_;
  RunOptions options_;
  InProcessWorker worker_;
  Checker checker_{worker_};
  std::vector<CaseGenerator> generators_;
};

}  // namespace opfuzz
