#include "properties/runs/split_search.h"

#include <algorithm>

namespace opfuzz {

std::optional<Searched> SplitSearch::hand_in(size_t index, Searched part) {
  const std::scoped_lock lock(mutex_);
  parts_[index] = std::move(part);
  if (--missing_ > 0) return std::nullopt;
  Searched all;
  for (Searched& each : parts_) {
    absorb(all.report, std::move(each.report));
    all.needs_one_diagnosis |= each.needs_one_diagnosis;
    all.seconds = std::max(all.seconds, each.seconds);
  }
  return all;
}

}  // namespace opfuzz
