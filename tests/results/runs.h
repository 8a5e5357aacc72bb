#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <opfuzz/core/text.h>

#include "support/programs.h"

namespace opfuzz::test {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

inline std::string built(const std::string& name) {
  return OPFUZZ_BINARY_DIR "/tests/results/" + name;
}

/// Runs a shell script in the folder. In it, `$OPFUZZ` is the command and `$PLUGIN` holds the
/// kernels of tests/kernels/unruly. The report is read from a file named `report`.
inline Result script(const std::string& text, const Scratch& folder = {}) {
  std::filesystem::remove(folder / "report");
  Result result = shell(fmt::format(
      "cd {}; OPFUZZ={}; PLUGIN={}; wait_for() {{ for i in $(seq 3000); do [ -e \"$1\" ] && "
      "return; sleep 0.02; done; }}; {}",
      shell_word(folder.path().string()), shell_word(OPFUZZ_BINARY_DIR "/bin/opfuzz"),
      shell_word(kernels("unruly")), text));
  if (std::filesystem::exists(folder / "report"))
    result.report = json::parse(read_text(folder / "report"));
  return result;
}

/// The command line that checks one of those kernels.
inline std::string check_of(std::string_view kernel, std::string_view options = "") {
  return fmt::format(R"("$OPFUZZ" check "$PLUGIN" --jobs 1 --json report --kernel {} {})", kernel,
                     options);
}

/// A saved case of neg, on `size` copies of a value.
inline std::string neg_case(int size, std::string_view value = "1", std::string_view type = "f32",
                            std::string_view note = "") {
  return fmt::format(R"({{"format": 1, "op": "neg", "note": "{3}", "calls": [{{
    "inputs": [{{"dtype": "{2}", "shape": [{0}], "fill": {1}}}],
    "outputs": [{{"dtype": "{2}", "shape": [{0}]}}]}}]}})",
                     size, value, type, note);
}

/// Of the report's first target, and with the exit status that goes with it.
MATCHER_P(EndsAs, result, "") {
  const std::string_view word = result;
  const int status = word == "findings" ? 1 : (word == "inconclusive" ? 2 : 0);
  return arg.status == status && arg.report.contains("targets") &&
         arg.report["targets"][0].value("result", "") == word;
}

inline void PrintTo(const Result& result, std::ostream* stream) {
  *stream << "status " << result.status << ", after\n" << result.output;
}

}  // namespace opfuzz::test
