#pragma once

#include <opfuzz/model/formula.h>

#include "model/sum_rule.h"

namespace opfuzz::oracle {

/// How a profile's steps of one type can go wrong.
struct Rounding {
  Format format{};
  double relative = 0;     ///< The most that one rounding changes a normal value, relatively.
  double ulp = 0;          ///< The most that one ULP is, relatively.
  double flush_below = 0;  ///< Smaller magnitudes may become zero.
  bool directed = false;   ///< Either neighbour, and overflow may stop at the largest value.

  /// The most that one rounding changes a subnormal value, as a share of `format.step`.
  double step_share() const { return directed ? 1 : 0.5; }
};

/// The types that a computed value may be rounded to on its way to a narrower one. Beside a tie,
/// rounding twice differs from rounding once.
struct Detours {
  bool through_f32 = false;
  bool through_compute = false;  ///< If that is not f32.
};

/// Which evaluation the arithmetic is for.
enum class Purpose : uint8_t {
  reference,  ///< No rounding at all.
  screen,     ///< Ignores the oracle's own error, so it lies inside the verdict's interval.
  verdict,    ///< Holds the oracle's own error, and the screen's.
  typical,    ///< Bounds the RMS error on plain random values, and not each element's.
};

/// A profile, resolved for one output of one call.
struct Arithmetic {
  static constexpr int64_t kShortSum = 64;

  Arithmetic(const Numerics& declared, const Call& call, DType output_dtype, Purpose purpose);

  const Numerics& numerics;
  DType output;
  bool exact;       ///< Nothing rounds: for the reference, and under a fixed tolerance.
  bool needs_wide;  ///< `double` is too narrow to evaluate in.
  bool is_typical;
  Rounding compute;
  Rounding accumulate;
  /// Scales every error bound, to take in the error of evaluating it.
  double inflation;
  /// Widens the last step, whose rounding is left to the store. Zero unless that rounds twice.
  double last_step_margin;
  /// Whether the store's rounding covers that of the last step.
  bool store_covers_last_step;
  std::optional<Format> matmul_operands;
  double division_error = 0;  ///< Relative, beyond a correct rounding.

  /// Below this, a value of the type may become zero as it is loaded or stored.
  double flush_below(DType dtype) const;
  /// The same for a computed value, which may flush even if it would round up to a normal one.
  double flush_on_store(DType dtype) const {
    return std::max(flush_below(dtype), compute.flush_below);
  }
  Detours detours_to(DType dtype) const;
  Rounding rounding_to(DType dtype) const;
  bool is_running_mean(Step step) const { return step == Step::mean && numerics.running_means; }
  /// The most additions that a term of such a sum goes through.
  double depth(Step step, int64_t length) const;
  /// For a mean that is not a running one, that of its sum.
  SumRule sum_rule(Step step, int64_t length) const {
    return {step == Step::mean && !is_running_mean(step) ? Step::sum : step,
            exact ? 0 : accumulate.relative, exact ? 0 : compute.relative, accumulate.directed,
            depth(step, length)};
  }
  /// Whether a typical error comes from adding the terms up, and not from their number.
  bool adds_in_sequence(int64_t length) const { return is_typical && length > kShortSum; }
  /// Below minus this, `shifted_exp` is zero.
  double exp_cutoff() const;
  Accuracy accuracy(Function function) const;
  std::optional<Accuracy> declared_accuracy(std::string_view name) const;
};

}  // namespace opfuzz::oracle
