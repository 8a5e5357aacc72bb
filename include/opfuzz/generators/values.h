#pragma once

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// What the bulk of a tensor holds.
enum class ValueClass : uint8_t {
  moderate,
  one_sign,
  small_integers,
  exact_sums,
  distinct,
  constant,
  large_mean,
  band,
  whole_range,
  tiny,
  huge,
  // These two fill all of a call's inputs together, to suit its longest sum.
  exact_rows,  ///< Every order of adding a row gives the same sum.
  few_terms,   ///< All but a few of a row's terms are zero, or masked.
};
inline constexpr size_t kValueClasses = 13;

/// What a call's values were drawn to test.
struct DrawnValues {
  unsigned classes = 0;  ///< A bit for each ValueClass.
  bool has_edges = false;
  bool has_row_patterns = false;
  int64_t row_length = 0;  ///< Of the longest sum.
};

/// Values on their own: the whole exponent range, subnormals, boundaries and specials.
Elements draw_values(Choices& choices, DType dtype, int64_t count);

/// Fills the inputs of a call, to suit its formula and the kernel's arithmetic. The formula must
/// have been built for this call. `only` asks for one class, with no edges or patterns in it.
DrawnValues draw_input_values(Choices& choices, const Target& target, const Formula& formula,
                              Call& call, std::optional<ValueClass> only);

/// Plain random values, on which to measure accuracy: `moderate` or `one_sign`.
void draw_plain_values(Choices& choices, const Target& target, const Formula& formula, Call& call,
                       ValueClass plain);

/// Whether rounding alone leaves the formula's results unbounded on any values that are drawn.
bool is_too_long_to_bound(const Target& target, const Formula& formula);

}  // namespace opfuzz
