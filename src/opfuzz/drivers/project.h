#pragma once

namespace opfuzz::detail {

/// Set by opfuzz_add_tests, through a generated source.
struct Project {
  const char* name;
  const char* corpus;    ///< Read, and never written.
  const char* findings;  ///< Where new cases are saved.
};
[[gnu::visibility("hidden")]] extern const Project project;

}  // namespace opfuzz::detail
