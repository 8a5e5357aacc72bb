#include <fmt/format.h>
#include <opfuzz/core/error.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace opfuzz {
namespace {

constexpr size_t kLongestQuotedName = 64;

size_t edit_distance(std::string_view a, std::string_view b) {
  const auto folded = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (folded(letter) == folded(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  name = name.substr(0, kLongestQuotedName);
  const std::string unknown = fmt::format("unknown {} '{}'", what, name);
  if (known.empty()) return unknown + "; there are none";
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, (name.size() + 1) / 2)) {
    return fmt::format("{}; did you mean '{}'?", unknown, nearest);
  }
  return fmt::format("{}; known: {}", unknown, fmt::join(known, ", "));
}

}  // namespace opfuzz
