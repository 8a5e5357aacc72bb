#pragma once

#include <opfuzz/properties/execution/in_process_worker.h>
#include <opfuzz/properties/fuzzing/fuzz_engine.h>
#include <opfuzz/properties/manifest.h>

#include <filesystem>

namespace opfuzz {

/// The first two bytes of a libFuzzer target's input choose among the manifest's targets.
inline size_t choose_target(Choices& choices, const Manifest& manifest) {
  return choices.bits(2) % manifest.targets.size();
}

/// Makes a case of a fuzzer's bytes, and checks it in this process.
class FuzzTarget {
 public:
  FuzzTarget(const KernelLibrary& library, std::filesystem::path corpus);

  /// For a failure, saves and shrinks the case, and returns the report.
  std::optional<std::string> run(std::span<const uint8_t> bytes, FuzzSignals& signals);

 private:
  Manifest manifest_;
  std::filesystem::path corpus_;
  InProcessWorker worker_;
  Checker checker_{worker_};
  std::vector<CaseGenerator> generators_;
};

}  // namespace opfuzz
