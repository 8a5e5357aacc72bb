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
};
inline constexpr size_t kValueClasses = 11;

/// What a call's values were drawn to test.
struct DrawnValues {
  unsigned classes = 0;  ///< A bit for each ValueClass.
  bool has_edges = false;
  bool has_row_patterns = false;
};

/// Values on their own: the whole exponent range, subnormals, boundaries and specials.
Elements draw_values(Choices& choices, DType dtype, int64_t count);

/// Fills the inputs of a call, to suit its formula and the kernel's arithmetic. The formula must
/// have been built for this call. `only` asks for one class, with no edges or patterns in it.
DrawnValues draw_input_values(Choices& choices, const Target& target, const Formula& formula,
                              Call& call, std::optional<ValueClass> only);

/// Whether rounding alone can leave the formula's results unbounded, whatever the values.
bool is_too_long_to_bound(const Target& target, const Formula& formula);

}  // namespace opfuzz
