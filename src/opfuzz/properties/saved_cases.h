#pragma once

#include <opfuzz/properties/triage.h>

#include <set>

namespace opfuzz {

struct LoadedCase {
  std::filesystem::path path;
  Case c;
};

inline bool takes(const Target& target, const Case& c) {
  return c.op == target.op->name && target.refuses(c) == nullptr;
}

/// Adds the file to `cases`, or its fault to `errors`. Returns whether it was read.
bool load_case(const std::filesystem::path& file, std::vector<LoadedCase>& cases,
               std::vector<std::string>& errors);

/// Reads the cases in a file or below a folder. A bad file is an error, and the others are read.
std::vector<LoadedCase> load_cases(const std::filesystem::path& path,
                                   std::vector<std::string>& errors);

/// Runs those of the cases that the target takes, and hands failures to the triage.
Tally run_saved_cases(const std::vector<LoadedCase>& cases, Triage& triage, bool group,
                      std::set<std::filesystem::path>* judged = nullptr);

/// Runs one case, and adds it to the report, shrunk if it fails. Returns whether it does.
bool run_and_shrink(const Target& target, const Case& c, std::string source, Worker& worker,
                    const RunOptions& options, Report& report);

}  // namespace opfuzz
