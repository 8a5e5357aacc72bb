#pragma once

// Findings that are known and accepted for now. The format is described in docs/corpus.md.

#include <opfuzz/properties/run.h>

namespace opfuzz {

struct Expectation {
  std::string kernel;  ///< Empty for every kernel that takes the case.
  std::string reason;
  std::filesystem::path path;
  Case c;

  bool concerns(const Target& target) const;
};

/// Those that name this plugin, one for each case. Throws Error for a bad file or case.
std::vector<Expectation> read_expectations(const std::filesystem::path& path,
                                           const std::string& plugin);

/// Runs each expectation's case. While it fails, findings of the same kind and cause move to
/// `report.expected`. Once it passes, it excuses nothing, and a note says so.
void apply_expectations(const std::vector<Expectation>& expectations, const Host& host,
                        const RunOptions& options, Report& report);

}  // namespace opfuzz
