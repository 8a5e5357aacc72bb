#pragma once

#include <map>

#include "properties/runs/run.h"

namespace opfuzz {

inline constexpr std::string_view kUnreadCases = "not all of the saved cases could be read";

struct LoadedCase {
  std::filesystem::path path;
  Case c;
  std::string note;
  bool is_named = false;  ///< The user gave this very file, and not a folder.

  /// By the note that opfuzz gives a finding: "KERNEL: what went wrong".
  bool is_from_another_kernel(const std::string& kernel) const {
    return note.find(": ") != std::string::npos && !note.starts_with(kernel + ": ");
  }
};

/// Adds the file to `cases`, or its fault to `errors`. Returns whether it was read.
bool load_case(const std::filesystem::path& file, std::vector<LoadedCase>& cases,
               std::vector<std::string>& errors, const std::string& as_op = "");

/// The saved cases that a search runs first: those for its operators, anywhere in its corpus.
class Corpus {
 public:
  Corpus(const Manifest& manifest, const RunOptions& options);

  const std::vector<LoadedCase>& of(const Target& target) const {
    return by_operator_.at(target.op->name);
  }
  /// Adds the errors and notes.
  void finish(Report& report) const;

  std::vector<std::string> errors;

 private:
  void add(const std::filesystem::path& entry, const RunOptions& options);

  std::map<std::string, std::vector<LoadedCase>> by_operator_;
  std::vector<std::string> notes_;
};

/// Why a target does not take a case, given the limit that Target::refuses names.
std::string outside_of(const Target& target, const char* limit);

/// "FIRST (nor were 3 more)", for a message about one of `count` cases that were not run.
std::string with_others(const std::string& first, int64_t count);

}  // namespace opfuzz
