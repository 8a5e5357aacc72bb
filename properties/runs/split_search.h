#pragma once

#include <mutex>

#include "properties/findings/report.h"

namespace opfuzz {

/// What a search of one target has found, or a part of such a search.
struct Searched {
  Report report;
  /// It stopped at an explained failure, whose explanation rests on only a part of the evidence.
  bool needs_one_diagnosis = false;
  double seconds = 0;  ///< Of searching, in the part that took longest.
};

/// Collects the parts of one target's search from the jobs that share it.
class SplitSearch {
 public:
  explicit SplitSearch(size_t parts) : parts_(parts), missing_(parts) {}

  /// For the last part to come in, returns all of them, joined in their order.
  std::optional<Searched> hand_in(size_t index, Searched part);

 private:
  std::mutex mutex_;
  std::vector<Searched> parts_;
  size_t missing_;
};

}  // namespace opfuzz
