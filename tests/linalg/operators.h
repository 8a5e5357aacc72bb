#pragma once

#include <gmock/gmock.h>

namespace opfuzz::test {

inline auto linear_algebra() {
  return testing::Values("solve", "inverse", "det", "matrix_power", "cholesky", "qr", "eigh", "eig",
                         "svd", "svd_lowrank", "matrix_norm");
}

inline std::string operator_name(const testing::TestParamInfo<std::string>& test) {
  return test.param;
}

}  // namespace opfuzz::test
