#pragma once

#include <gmock/gmock.h>

#include "support/programs.h"

namespace opfuzz::test {

using testing::HasSubstr;

/// Checks one kernel of tests/kernels/planted.
inline Result check_planted(const std::string& kernel, std::vector<std::string> options = {},
                            const Scratch& folder = {}) {
  options.insert(options.begin(), {"check", kernels("planted"), "--kernel", kernel, "--jobs", "1"});
  return opfuzz_report(std::move(options), folder);
}

}  // namespace opfuzz::test
