#include "core/durations.h"

#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>

#include <charconv>
#include <cmath>
#include <map>

namespace opfuzz {

double parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string lower = folded(text);
  double number = 0;
  const char* rest = std::from_chars(lower.data(), lower.data() + lower.size(), number).ptr;
  const auto unit = kUnits.find(trimmed(rest));
  if (unit == kUnits.end() || !(number > 0) || std::isinf(number)) {
    throw Error(fmt::format("'{}' is not a positive duration such as 500ms, 10s, 5m or 2h", text));
  }
  return number * unit->second;
}

}  // namespace opfuzz
