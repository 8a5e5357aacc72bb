#pragma once

// From a failure that a search has seen to the smallest case that shows it again.

#include <opfuzz/properties/diagnosis/diagnosis.h>
#include <opfuzz/properties/execution/worker.h>

namespace opfuzz {

/// A failure that has been seen, with its case and the kernel's outputs.
struct Sighting {
  Evidence evidence;
  Failure failure;
  std::vector<std::string> remarks;
};

/// Gives the nth last case that ran before a failure, if it is known.
using EarlierCases = std::function<std::optional<Case>(int n)>;

/// Confirms and shrinks failures on one worker.
class Reducer {
 public:
  /// Whether a smaller failure of the same kind may stand in for the one being shrunk.
  using Guard = std::function<bool(const Case&, const Execution&)>;

  Reducer(Worker& worker, Checker& checker) : worker_(worker), checker_(checker) {}

  std::optional<Sighting> run(const Target& target, const Case& c);

  /// Shows the failure again in a fresh worker: as it is, by repeating it, or after the cases
  /// that went before it.
  std::optional<Sighting> confirm(const Target& target, const Sighting& seen,
                                  const EarlierCases& earlier);

  /// The result has failed in a fresh worker, or is `start`.
  Sighting shrink(const Target& target, const Sighting& start, const Guard& guard);

  /// Shrinks a failure that needs a long axis, and keeps it from sliding into a known bug that
  /// shows at `known`'s size. Nothing if the failure may be that bug, or depends on its values.
  std::optional<Sighting> shrink_apart(const Target& target, const Sighting& start,
                                       const Case& known);

  /// Shrinks first, with a short timeout, and then confirms with the full one.
  std::optional<Sighting> shrink_hang(const Target& target, const Sighting& seen);

 private:
  std::optional<Sighting> run_afresh(const Target& target, const Case& c);
  Sighting with_enough_runs(const Target& target, Sighting sighting);
  Sighting minimise(const Target& target, const Sighting& start, const Guard& guard, bool afresh);

  Worker& worker_;
  Checker& checker_;
};

}  // namespace opfuzz
