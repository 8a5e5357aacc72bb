#pragma once

// The weaker arithmetic that diagnosis may put forward.

#include <opfuzz/model/target.h>

namespace opfuzz {

/// No function is excused an error above this.
inline constexpr int kWorstErrorExponent = -8;

/// One way to weaken a profile, by degrees.
struct Relaxation {
  enum class Reach : uint8_t {
    special_values,  ///< Changes the verdict only on subnormals, NaN or zeros.
    last_bits,       ///< A rounding mode, or a function's accuracy.
    precision,       ///< A narrower type, which would show on ordinary values too.
  };

  enum class Kind : uint8_t {
    fact,          ///< It holds or it does not.
    type,          ///< Of intermediates, or of sums.
    cancellation,  ///< It would admit too much beside a narrower type, and so never joins one.
    local_error,   ///< Of a function: it grows with the argument, or shows on one range alone.
    relative_error,
    absolute_error,
  };

  std::string key;  ///< Of the line that declares it.
  Reach reach;
  /// f16 and bf16 do not contain each other, so each narrow type is tried apart.
  std::optional<DType> narrow_type;
  /// Each degree admits all that the earlier ones do.
  std::vector<std::function<void(Numerics&)>> degrees;
  Kind kind = Kind::fact;

  bool is_of_function() const { return kind >= Kind::local_error; }
};

/// Those that can matter to this call's formula, in the order in which they are preferred.
std::vector<Relaxation> relaxations_for(const Target& target, const Call& call);

}  // namespace opfuzz
