#pragma once

// Not installed.

#include <opfuzz/oracles/numerics_keys.h>
#include <opfuzz/properties/checker.h>
#include <opfuzz/properties/relaxations.h>

namespace opfuzz {

/// A case, and what the kernel made of it.
struct Evidence {
  Case c;
  Execution execution;
};

/// Finds the smallest change of profile under which one target's wrong values are right.
///
/// Explanations come too easily: a narrow accumulator "explains" a dropped term on most data. So
/// one must survive redrawn values, exact sums among them, and must leave elements bounded.
class Diagnosis {
 public:
  Diagnosis(const Target& declared, Checker& checker) : declared_(declared), checker_(checker) {}

  /// Whether the weakest arithmetic that could ever be put forward accepts it.
  bool is_plausible(const Case& c, const Execution& execution);

  struct Result {
    bool is_explained = false;
    /// An ordinary case of the same shape that no arithmetic explains.
    std::optional<Case> counterexample;
  };
  /// If it succeeds, `relaxed` accepts these two, and all that were explained before.
  Result explain(const Evidence& original, const Evidence& shrunk);

  Numerics relaxed() const { return under(fit_); }
  /// The part of `relaxed` that this evidence needs.
  std::vector<NumericsLine> explanation_of(const Evidence& evidence);

 private:
  /// For each relaxation, 0 or the number of its degree.
  using Degrees = std::vector<size_t>;
  struct Exhibit {
    Evidence evidence;
    bool is_ordinary;
    bool is_small;
  };

  Numerics under(const Degrees& degrees) const;
  bool passes(const Degrees& degrees, const Evidence& evidence);
  bool all_pass(const Degrees& degrees);
  std::vector<Degrees> weakest(Relaxation::Reach reach) const;
  std::optional<Case> redraw(const Case& c, bool is_small);
  std::optional<Degrees> find_fit();
  Degrees tightened(Degrees degrees);
  bool is_convincing(const Degrees& degrees);

  const Target& declared_;
  Checker& checker_;
  std::optional<std::vector<Relaxation>> relaxations_;
  std::vector<Exhibit> exhibits_;  ///< All fail under the declared profile.
  Degrees fit_;
};

/// "f16 subnormals flush to zero and intermediates round to f16"
std::string explanation_in_words(const std::vector<NumericsLine>& lines);

}  // namespace opfuzz
