#pragma once

#include <opfuzz/oracles/inspection.h>

#include <cmath>
#include <memory>

namespace opfuzz {

/// How far results are from their references on plain random values. An interval must hold the
/// worst order of summing on any values, and so is far wider than what good kernels lose.
struct MeasuredError {
  /// With fewer separate sums than this, one unlucky row would decide the RMS error.
  static constexpr int64_t kLeastSums = 32;

  // In ULP of the output's type, at the reference or at its scale, whichever is larger.
  int64_t elements = 0;
  double ulp_squares = 0;
  double worst_ulp = 0;

  // The errors beyond the store's rounding, and the limits on their RMS.
  int64_t sums = 0;
  double error_squares = 0;
  double limit_squares = 0;

  /// These two pass over what is not finite, which the intervals judge.
  void add_ulps(double ulps) {
    if (!std::isfinite(ulps)) return;
    ++elements;
    ulp_squares += ulps * ulps;
    if (ulps > worst_ulp) worst_ulp = ulps;
  }
  void add_error(double error, double limit) {
    if (!std::isfinite(error + limit)) return;
    error_squares += error * error;
    limit_squares += limit * limit;
  }
  MeasuredError& operator+=(const MeasuredError& other) {
    elements += other.elements;
    ulp_squares += other.ulp_squares;
    worst_ulp = std::fmax(worst_ulp, other.worst_ulp);
    sums += other.sums;
    error_squares += other.error_squares;
    limit_squares += other.limit_squares;
    return *this;
  }

  double rms_ulp() const {
    return elements == 0 ? 0 : std::sqrt(ulp_squares / static_cast<double>(elements));
  }
  /// The RMS error as a multiple of its limit, or 0 if there are too few sums to tell.
  double excess() const {
    return sums < kLeastSums || limit_squares == 0 ? 0 : std::sqrt(error_squares / limit_squares);
  }
};

/// Every result that a correct kernel could store in one element.
struct Acceptance {
  long double reference = 0;
  long double low = 0;  ///< `low` and `high` are NaN if only NaN passes.
  long double high = 0;
  bool nan = false;
  bool positive_infinity = false;  ///< These two pass beside the range.
  bool negative_infinity = false;
  bool signed_zero = false;  ///< Only the zero with the sign of `low` passes.

  bool admits(long double value) const;
};

/// An element of an input.
struct Source {
  size_t input;
  int64_t position;
  bool operator==(const Source&) const = default;
};

struct Judgement {
  int64_t elements = 0;
  /// Taken from a sample where values are extreme. It means nothing if the judging was cut short.
  int64_t bounded = 0;
  std::vector<int64_t> rejected;  ///< Row-major positions, in order.
};

struct CallJudgement {
  struct Flaw {
    size_t output;
    int64_t position;
    bool is_of_element;  ///< Or else a whole item lacks a property, and starts at that position.
  };

  std::optional<Flaw> flaw;  ///< The first.
  int64_t bounded = 0;       ///< Of all the outputs' elements, if there is no flaw.
};

/// Judges the outputs of one call. The operator, the call and the numerics must outlive it.
class Oracle {
 public:
  Oracle();
  Oracle(const Operator& op, const Call& call, const Numerics& numerics);
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;
  ~Oracle();

  /// Turns to another call, and keeps the memory. If `recorded` is this very call's formula, it is
  /// used as it is, and must outlive that use.
  void reset(const Operator& op, const Call& call, const Numerics& numerics,
             const Formula* recorded = nullptr);

  /// Whether the outputs are judged together, by the operator's check. They then have no reference
  /// and no intervals, and `judge` sees only the properties that one output has on its own.
  bool is_checked() const;
  /// For checked outputs. Those beyond the end of the list are not at hand.
  InspectionResult inspect(std::span<const Elements> outputs) const;
  InspectionResult inspect(size_t output, const Elements& actual) const;

  CallJudgement judge_call(std::span<const Elements> outputs);
  /// For a call on plain random values. Exact outputs are left out.
  MeasuredError measure(std::span<const Elements> outputs);
  /// Whether a kernel may report an error in place of a result, as for a singular matrix.
  bool admits_error() const;

  /// Stops after `most_rejected` elements. The verdict is the same on every processor.
  Judgement judge(size_t output, const Elements& actual, size_t most_rejected = SIZE_MAX);
  /// How much of its interval's reach the worst element's error takes, beyond the store's rounding:
  /// from 0 to 1 for an output that passes. It looks at the last few hundred elements. It is 0
  /// where the result is exact, checked or f64.
  double closeness(size_t output, const Elements& actual) const;
  Acceptance acceptance(size_t output, int64_t position);
  long double reference(size_t output, int64_t position);
  bool is_bounded(size_t output, int64_t position);
  /// The reference, rounded to the output's type.
  Elements expected(size_t output);
  /// The first few input elements that an output element depends on.
  std::vector<Source> sources(size_t output, int64_t position, size_t most) const;

 private:
  struct Judges;
  std::unique_ptr<Judges> judges_;
};

}  // namespace opfuzz
