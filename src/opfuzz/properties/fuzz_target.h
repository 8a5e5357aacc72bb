#pragma once

#include <opfuzz/properties/in_process_worker.h>
#include <opfuzz/properties/manifest.h>

#include <filesystem>

namespace opfuzz {

/// Counters that tell a fuzzer which classes of case each target has had.
using FuzzSignals = std::array<uint8_t, 1 << 14>;

/// Makes a case of a fuzzer's bytes, and checks it in this process.
class FuzzTarget {
 public:
  /// The first two bytes choose among the library's targets.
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
