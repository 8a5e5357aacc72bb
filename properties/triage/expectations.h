#pragma once

// Findings that are known and accepted for now. The format is described in docs/corpus.md.

#include <filesystem>

#include "model/manifest.h"

namespace opfuzz {

struct Expectation {
  std::string kernel;  ///< Empty for every kernel that takes the case.
  std::string reason;
  std::filesystem::path path;
  Case c;

  bool concerns(const Target& target) const;
};

/// Those that are for this plugin, one for each case. One that names none of its kernels adds to
/// `notes`. Throws Error for a bad file or case.
std::vector<Expectation> read_expectations(const std::filesystem::path& path,
                                           const Manifest& manifest,
                                           std::vector<std::string>& notes);

}  // namespace opfuzz
