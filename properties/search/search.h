#pragma once

#include "generators/sweep.h"
#include "properties/judging/tally.h"

namespace opfuzz {

/// One of `count` equal parts of the case indices.
struct Shard {
  /// Indices go to shards in blocks, so that each shard gets its share of the large cases.
  static constexpr int64_t kBlock = 32;

  int64_t index = 0;
  int64_t count = 1;

  /// The shard's first case index from `from` on.
  int64_t next(int64_t from) const {
    const int64_t skipped = ((index - from / kBlock) % count + count) % count;
    return skipped == 0 ? from : (from / kBlock + skipped) * kBlock;
  }
  /// A part of this shard.
  Shard part(int64_t which, int64_t parts) const { return {index + which * count, count * parts}; }
};

struct SearchRequest {
  uint64_t seed = 0;
  ElementRange elements;
  int sweep_bits = 0;                 ///< If not 0, the cases are those of a sweep, and not random.
  bool stops_at_wrong_value = false;  ///< For a measuring sweep, which otherwise goes on.
  Shard shard;
  int64_t begin = 0;
  int64_t end = 0;
  double seconds = std::numeric_limits<double>::infinity();
};

/// The cases of a request, by index.
class CaseSource {
 public:
  CaseSource(const Target& target, const SearchRequest& request);

  /// Valid until the next call.
  const Case& at(int64_t index);
  DrawnValues drawn_values() const { return sweep_ ? DrawnValues{} : random_.drawn_values(); }
  const Formula* formula() const { return sweep_ ? nullptr : random_.formula(); }

 private:
  uint64_t seed_;
  CaseGenerator random_;
  std::optional<SweepCases> sweep_;
};

struct SearchProgress {
  int64_t index = 0;  ///< Of the running case, and afterwards of the one that failed.
  Tally tally;
};

/// Calls `step` until it returns false.
using SearchDriver = std::function<void(const std::function<bool()>& step)>;

/// Whether a round of cases has shown that this machine cannot run the kernel. One would not do: a
/// kernel that skips only some calls must not escape its search.
inline bool has_proved_skipped(const Tally& tally) {
  return tally.cases >= kCasesPerRound && tally.is_skipped();
}

/// Checks the request's cases in order, up to the first failure. Without a driver it just loops.
std::optional<Failure> search(Checker& checker, const Target& target, const SearchRequest& request,
                              SearchProgress& progress, const SearchDriver& driver = {});

/// How many cases fit the default budget, which is counted in work so that runs repeat exactly.
int64_t default_case_count(const Target& target, const SearchRequest& request, double factor = 1);

}  // namespace opfuzz
