#pragma once

#include <cmath>
#include <cstdint>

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

}  // namespace opfuzz
