#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/programs.h"

namespace opfuzz::test {

using testing::HasSubstr;
using testing::Not;

inline void set_faults(const char* names) { setenv("RELU_FAULTS", names, 1); }

/// A case of relu on `size` copies of a value.
inline std::string relu_case(int size, std::string_view value) {
  return fmt::format(R"({{"format": 1, "op": "relu", "calls": [{{
    "inputs": [{{"dtype": "f32", "shape": [{0}], "fill": "{1}"}}],
    "outputs": [{{"dtype": "f32", "shape": [{0}]}}]}}]}})",
                     size, value);
}

inline constexpr std::string_view kOne = "0x3f800000";

inline Result check_relu(const Scratch& folder, std::vector<std::string> more = {}) {
  more.insert(more.begin(),
              {"check", FAULTY_RELU, "--dtype", "f32", "--cases", "300", "--jobs", "1"});
  return opfuzz_report(more, folder);
}

}  // namespace opfuzz::test
