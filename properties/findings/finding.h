#pragma once

#include <opfuzz/model/numerics_keys.h>
#include <opfuzz/properties/mismatch.h>

#include <filesystem>

#include "properties/shrinking/traits.h"

namespace opfuzz {

/// How a finding came to light.
struct Discovery {
  std::string source;  ///< "seed 0, case 12", or "a saved case".
  int64_t cases = 0;   ///< Run up to and including the one that failed.
  double seconds = 0;
  std::optional<int64_t> case_index;  ///< Of a seeded case.
  int64_t input_elements = 0;
  std::optional<Mismatch> mismatch;
};

struct Finding {
  std::string op;
  std::string kernel;
  std::string dtype;
  Case c;  ///< Shrunk.
  Failure failure;
  std::optional<Mismatch> mismatch;
  Discovery discovery;
  Traits traits;
  bool is_diagnosed = true;    ///< Or else it is not known whether any arithmetic explains it.
  bool is_of_one_case = true;  ///< Or else `c` is only an example, and is not saved.
  /// What to declare to make it pass. Empty when no arithmetic explains it.
  std::vector<NumericsLine> explanation;
  std::vector<std::string> remarks;  ///< That it is flaky, say.
  int64_t occurrences = 1;
  double shrink_seconds = 0;
  std::filesystem::path path;  ///< Empty if the case could not be saved.
  std::string file;            ///< The path, relative to its corpus.
  std::string replay;          ///< A command to paste.
  std::string script{};        ///< A Python program that fails in the same way without opfuzz.
  std::filesystem::path script_path{};  ///< Where that is saved, if it is.
  std::string reason{};                 ///< Why it is expected, if it is.
  std::string recorded_text{};  ///< Its report in words, if this was read back from a report.

  /// One line, such as "crash: Segmentation fault".
  std::string headline() const;
};

}  // namespace opfuzz
