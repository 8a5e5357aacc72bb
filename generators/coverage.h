#pragma once

#include <opfuzz/generators/values.h>

#include <bitset>

namespace opfuzz {

/// Which classes of shape, layout, attribute and value have run. It can live in shared memory.
using Coverage = std::bitset<128>;

inline constexpr std::array<std::string_view, 4> kCoverageGroups{"shapes", "layouts", "attributes",
                                                                 "values"};

struct CoverageClass {
  size_t bit;
  std::string_view group;
  std::string name;
};

/// The classes that apply to an operator, whatever a kernel declares.
std::vector<CoverageClass> coverage_classes(const Operator& op);

Coverage classify(const Operator& op, const Case& c, const DrawnValues& values = {});

}  // namespace opfuzz
