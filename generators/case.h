#pragma once

#include <opfuzz/generators/values.h>

#include "generators/call_parts.h"
#include "generators/schedule.h"

namespace opfuzz {

/// The declaration admits no case, or none of the size that was asked for.
struct NoCase : Error {
  using Error::Error;
};

/// Makes hostile cases that a kernel's declaration admits.
class CaseGenerator {
 public:
  explicit CaseGenerator(Target target, ElementRange elements = {});

  /// Depends only on the seed, the declaration and the index. Small spaces are enumerated by
  /// index, and sizes follow `slot_at`. The result is valid until the next call.
  const Case& generate(uint64_t seed, int64_t index);
  /// Throws NoCase if no case meets the declaration.
  const Case& generate(Choices& choices);

  /// The cases on which accuracy is measured, from 0 to `kAccuracyCases`: dense, with plain random
  /// values and enough rows. They depend only on the declaration, and later ones are larger.
  /// Null if the declaration admits no such case, or the results are exact.
  const Case* generate_plain(int64_t index);
  static constexpr int64_t kAccuracyCases = 6;

  /// New values for the case, and everything else as it was.
  void redraw_values(Choices& choices, Case& c, std::optional<ValueClass> only = std::nullopt);

  /// What the last case costs to run and judge, in about the time of one element.
  int64_t work() const { return work_; }
  /// The mean work of a run's cases. It draws only their shapes, so a large sample is cheap.
  int64_t mean_work();
  const DrawnValues& drawn_values() const { return drawn_values_; }
  /// The formula of one of the last case's calls, or null if the oracle must record its own.
  const Formula* formula() const {
    return formula_.reads_values || target_.op->adjust_values ? nullptr : &formula_;
  }

 private:
  struct Plan {
    SizeGoal goal;
    std::optional<Dims> permutation;
    bool is_return = false;  ///< To an earlier call's very shapes and attributes.
  };

  const Case& generate(Choices& choices, Slot slot, std::optional<Dims> permutation,
                       bool only_shapes = false);
  SizeGoal goal_in_range(Choices& choices, const Slot& slot) const;
  std::optional<Binding> draw_structure(Choices& choices, const Plan& plan, const Binding* previous,
                                        Call& call);
  Binding draw_binding(Choices& choices, const Plan& plan, const Binding* previous) const;
  void adjust(Choices& choices, Binding& binding) const;
  void draw_attributes(Choices& choices, const Plan& plan, const Binding& binding,
                       Call& call) const;
  bool complete(const Binding& binding, Call& call);
  bool has_rows_of(Choices& choices, const SizeGoal& goal) const;
  /// Whether the operator's formula has a sum.
  bool has_sums();
  void fill(Choices& choices, Case& c, Call& call, std::optional<ValueClass> only);

  Target target_;
  ElementRange elements_;
  uint64_t stream_;
  Formula formula_;
  Case case_;
  int64_t work_ = 0;
  DrawnValues drawn_values_;
  std::optional<bool> has_sums_;
};

}  // namespace opfuzz
