#pragma once

// Not installed.

#include <opfuzz/properties/triage.h>

namespace opfuzz {

struct LoadedCase {
  std::filesystem::path path;
  Case c;
};

/// Reads the cases in a file or below a folder. A bad file is an error, and the others are read.
std::vector<LoadedCase> load_cases(const std::filesystem::path& path,
                                   std::vector<std::string>& errors);

/// Runs those of the cases that the target takes, and hands failures to the triage.
Tally run_saved_cases(const std::vector<LoadedCase>& cases, Triage& triage, bool group);

}  // namespace opfuzz
