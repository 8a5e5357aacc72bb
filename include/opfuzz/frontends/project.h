#pragma once

namespace opfuzz::detail {

/// Set by opfuzz_add_tests, through a generated source.
struct Project {
  const char* name;
  const char* corpus;    ///< Read, and never written.
  const char* findings;  ///< Where new cases are saved.
  const char* expected;  ///< The file of expected findings, or empty.
};
[[gnu::visibility("hidden")]] extern const Project project;

/// For a libFuzzer target: the paths of the opfuzz command, and of a plugin of the same kernels.
struct Companions {
  const char* command;
  const char* plugin;
};
[[gnu::visibility("hidden")]] extern const Companions companions;

}  // namespace opfuzz::detail
