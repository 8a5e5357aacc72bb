#pragma once

// Each pass lists edits that may make a case simpler, boldest first.

#include <opfuzz/model/binding.h>

#include "execution/execution.h"

namespace opfuzz::shrink {

/// Changes a copy of the case. It may throw InvalidCase, or leave a case that is no simpler.
using Edit = std::function<void(Case&)>;
using CallEdit = std::function<void(Call&)>;

/// The case that a pass looks at, and the edits that it lists.
class Edits {
 public:
  Edits(const Target& for_target, const Case& of, const Failure& failure);

  const Target& target;
  const Case& current;
  std::vector<Edit> list;

  /// For each input of this call, the element that the failure depends on most directly, or -1.
  std::vector<int64_t> suspects(size_t call) const;

  /// Edits one call. Its constant inputs are copied to the other calls.
  void add(size_t call, CallEdit edit);
  /// Also tries the edit on every call at once, since stale state often needs calls that agree.
  void add_here_and_everywhere(size_t call, const CallEdit& edit);

 private:
  const Failure& failure_;
};

using Pass = void (*)(Edits&);

/// Whether an attribute's entries count elements, and so must often change with the shapes.
constexpr bool holds_lengths(AttributeKind kind) { return kind >= AttributeKind::per_axis; }

/// Whether an input's values may be positions, lengths or offsets along some axis. An i32 is one
/// only where the operator draws it itself, and is otherwise a total or a bias.
inline bool holds_indices(const Operator& op, size_t input) {
  const std::optional<DType> dtype = op.signature.input(input).text.fixed_type;
  return dtype == DType::i64 || (dtype == DType::i32 && op.adjust_values && !op.requantizes());
}

void drop_calls(Edits& edits);
void drop_inputs(Edits& edits);
/// Crops each axis to the failing element.
void focus_on_failure(Edits& edits);
void crop_axes(Edits& edits);
void remove_axes(Edits& edits);
/// Moves elements between axes, and undoes or adds broadcasts.
void regroup_axes(Edits& edits);
/// Failure is not monotonic in size: a kernel may fail at 23, 31 and 39 alone.
void try_small_sizes(Edits& edits);
/// Crops an axis, and moves a pad, a bound, a size or the indices to make up for it.
void crop_and_adjust(Edits& edits);
void plain_layouts(Edits& edits);
void simpler_attributes(Edits& edits);
void simpler_quantization(Edits& edits);
void uniform_values(Edits& edits);
void simpler_values(Edits& edits);

}  // namespace opfuzz::shrink
