#pragma once

#include "zoo/trial.h"

namespace zoo {

inline constexpr std::array<std::string_view, 3> kMethods{"opfuzz", "usual test", "RapidCheck"};
inline constexpr std::string_view kLongRowMethod = "usual test, long rows";

/// Each method's attempt at one fault, on one seed.
struct Trial {
  const Fault* fault;
  uint64_t seed;
  int64_t minimum;
  std::vector<Attempt> attempts;  ///< In the order of kMethods. The baselines may be left out.
  /// Whether the usual test on long rows found it, if that test applies.
  std::optional<bool> long_rows;
};

/// A row for each fault, with medians over its seeds.
std::string table_of_faults(const std::vector<Trial>& trials);
std::string table_of_kinds(const std::vector<Trial>& trials);
std::string table_of_methods(const std::vector<Trial>& trials);
/// How opfuzz did where the usual test on long rows found the fault, and the logic faults that it
/// put down to arithmetic.
std::string long_row_summary(const std::vector<Trial>& trials);
/// A line for each trial in which opfuzz missed the fault or its minimum, or found it twice.
std::string shortfalls(const std::vector<Trial>& trials);

}  // namespace zoo
