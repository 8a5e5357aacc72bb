#include <opfuzz/properties/rapidcheck.h>

#include <map>

#include "generators/case.h"
#include "properties/shrinking/shrinker.h"

namespace opfuzz::detail {

ElementRange range_at_size(int size) {
  // It doubles every 7 steps, and so passes the largest that a search usually draws just before
  // 100.
  constexpr int kNominalSize = 100;
  return size >= kNominalSize ? ElementRange{}
                              : ElementRange{.max = int64_t{16} << (std::max(size, 0) / 7)};
}

std::function<Case(Choices&, int)> case_drawer(const Target& target, ElementRange elements) {
  const auto generators = std::make_shared<std::map<int64_t, CaseGenerator>>();
  return [=](Choices& choices, int size) -> Case {
    const auto draw = [&](int64_t most) -> const Case& {
      return generators->try_emplace(most, target, ElementRange{elements.min, most})
          .first->second.generate(choices);
    };
    try {
      return draw(std::clamp(range_at_size(size).max, std::min(2 * elements.min, elements.max),
                             elements.max));
    } catch (const Error&) {
      return draw(elements.max);  // The kernel takes nothing that small.
    }
  };
}

}  // namespace opfuzz::detail
