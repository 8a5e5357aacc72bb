#include "properties/search/fuzz_signals.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// Doublings up to a half, and then sixteenths, since the last steps to a failure are the hardest.
size_t closeness_class(double closeness) {
  constexpr int kDoublings = 8;
  if (closeness >= 0.5)
    return kDoublings + static_cast<size_t>(16 * (std::min(closeness, 1.0) - 0.5));
  return closeness > 0 ? std::max(0, kDoublings + 1 + std::ilogb(closeness)) : 0;
}

}  // namespace

void signal_case(const Coverage& classes, double closeness, size_t target, FuzzSignals& signals) {
  constexpr size_t kOffsetPerTarget = 7919;
  std::array<size_t, Coverage().size() + 1> present;
  size_t count = 0;
  const auto add = [&](size_t number) {
    present[count++] = number;
    const size_t first = target * kOffsetPerTarget + number * (number + 1) / 2;
    for (size_t i = 0; i < count; ++i) signals[(first + present[i]) % signals.size()] = 1;
  };
  for (size_t bit = 0; bit < classes.size(); ++bit) {
    if (classes[bit]) add(bit);
  }
  add(classes.size() + closeness_class(closeness));
}

}  // namespace opfuzz
