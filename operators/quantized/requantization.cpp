#include <opfuzz/core/value_movement.h>
#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/requantization.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// An output's zero point is added to steps of at most this size, or else the result saturates.
constexpr double kLevels = 256;

Scale combined(const Scale& a, const Scale& b, bool divides) {
  Scale result;
  result.shape = broadcast_shapes(a.shape, b.shape);
  if (a.values.empty() || b.values.empty()) return result;
  const Strides in_a = broadcast_strides(a.shape, dense_strides(a.shape), result.shape);
  const Strides in_b = broadcast_strides(b.shape, dense_strides(b.shape), result.shape);
  result.values.reserve(result.shape.product());
  for (const Index& i : indices(result.shape)) {
    const double left = a.values[offset_of(i, in_a)];
    const double right = b.values[offset_of(i, in_b)];
    result.values.push_back(divides ? left / right : left * right);
  }
  return result;
}

template <class Number>
Value tensor_of(Formula& formula, const Scale& like, const auto& rule) {
  Elements values(dtype_of<Number>, std::ssize(like.values));
  std::ranges::transform(like.values, reinterpret_cast<Number*>(values.data()), rule);
  return Value::known(formula, like.shape, std::move(values));
}

/// A multiplier as fraction * 2^(exponent - 31), with the fraction from 2^30 up to 2^31.
struct FixedPoint {
  explicit FixedPoint(double multiplier) {
    // Beyond these, every total gives 0 or saturates.
    fraction = std::llround(
        std::ldexp(std::frexp(std::clamp(multiplier, 0x1p-33, 0x1p29), &exponent), 31));
    if (fraction == int64_t{1} << 31) {
      fraction /= 2;
      ++exponent;
    }
    if (exponent < -31) fraction = exponent = 0;
  }

  int64_t fraction = 0;
  int exponent = 0;
};

/// Turns the true multiplier into one that a kernel may have.
using Variation = double (*)(double multiplier, double error);
double lowest(double multiplier, double error) { return multiplier * (1 - error); }
double highest(double multiplier, double error) { return multiplier * (1 + error); }
/// Rounding twice is not monotonic across a power of two, where the shift changes.
double power_between(double multiplier, double error) {
  return std::max(std::ldexp(1.0, std::ilogb(highest(multiplier, error))),
                  lowest(multiplier, error));
}

class FixedPointScaling {
 public:
  FixedPointScaling(const Value& totals, const Scale& multipliers, double error)
      : totals_(totals), multipliers_(multipliers), error_(error) {}

  /// The low multiplier with ties upward, and the high one with ties away from zero, give the two
  /// ends for either sign.
  Value once() const { return any_of(rounded_once(lowest, false), rounded_once(highest, true)); }

  Value twice() const {
    const Value low = rounded_twice(lowest);
    if (error_ == 0 && totals_.numerics().multiplier_fraction_bits == 0) return low;
    const Value ends = any_of(low, rounded_twice(highest));
    const auto has_power = [&](double each) {
      return power_between(each, error_) > lowest(each, error_);
    };
    return std::ranges::any_of(multipliers_.values, has_power)
               ? any_of(ends, rounded_twice(power_between))
               : ends;
  }

  /// The power of two by which rounding twice first scales a total up.
  Value headroom() const {
    return part(highest, [](FixedPoint m) { return int64_t{1} << std::max(m.exponent, 0); });
  }

 private:
  Value part(Variation vary, int64_t (*of)(FixedPoint)) const {
    const auto bits = static_cast<int>(totals_.numerics().multiplier_fraction_bits);
    const auto rule = [&](double multiplier) {
      // The nudge lets a short multiplier that is halfway go to either side.
      const double varied = vary(multiplier, bits == 0 ? error_ : std::max(error_, 0x1p-40));
      return of(
          FixedPoint(bits == 0 ? varied : std::ldexp(std::round(std::ldexp(varied, bits)), -bits)));
    };
    if (multipliers_.values.size() == 1) return rule(multipliers_.values[0]);
    return tensor_of<int64_t>(totals_.formula(), multipliers_, rule);
  }

  Value rounded_once(Variation vary, bool goes_away) const {
    const Value product = totals_ * part(vary, [](FixedPoint m) { return m.fraction; });
    const Value nudged =
        product + part(vary, [](FixedPoint m) { return int64_t{1} << (30 - m.exponent); });
    return shift_left(goes_away ? nudged - (product < 0) : nudged,
                      part(vary, [](FixedPoint m) { return int64_t{m.exponent - 31}; }));
  }

  /// gemmlowp's SaturatingRoundingDoublingHighMul, whose ties go up, and then its
  /// RoundingDivideByPOT, whose ties go away from zero. A multiplier of 1 or more only has the
  /// first.
  Value rounded_twice(Variation vary) const {
    const Value product = totals_ * part(vary, [](FixedPoint m) { return m.fraction; });
    const Value high = shift_left(
        product +
            part(vary, [](FixedPoint m) { return int64_t{1} << (30 - std::max(m.exponent, 0)); }),
        part(vary, [](FixedPoint m) { return int64_t{std::max(m.exponent, 0) - 31}; }));
    const Value half =
        part(vary, [](FixedPoint m) { return (int64_t{1} << std::max(-m.exponent, 0)) / 2; });
    return shift_left(high + half - minimum(high < 0, half),
                      part(vary, [](FixedPoint m) { return int64_t{std::min(m.exponent, 0)}; }));
  }

  const Value& totals_;
  const Scale& multipliers_;
  double error_;  ///< Relative, of a kernel's multiplier.
};

/// `levels`, or anything where `totals` leaves 32 bits.
Value unless_too_wide(const Value& levels, const Value& totals) {
  const Value is_too_wide = abs(2 * totals + 1) > int64_t{1} << 32;
  return any_of(select(is_too_wide, INT32_MIN, levels), select(is_too_wide, INT32_MAX, levels));
}

}  // namespace

Scale::Scale(const Value& input, const Shape& its_shape) : shape(its_shape) {
  Formula& formula = input.formula();
  formula.reads_values = true;
  const Node& node = formula.nodes[input.node()];
  if (node.step != Step::input) throw FormulaError("a scale must be an input");
  const Elements& given = formula.values(node);
  for (int64_t i = 0; i < given.size(); ++i) {
    const auto value = static_cast<double>(given.value(i));
    // No product or quotient of three such scales leaves the range of f32.
    require(value >= 0x1p-40 && value <= 0x1p40, "a scale is not from 2^-40 to 2^40");
    values.push_back(value);
  }
}

bool Scale::has_powers_of_two() const {
  return std::ranges::all_of(
      values, [](double value) { return std::bit_cast<uint64_t>(value) << 12 == 0; });
}

double compute_roundoff(const Value& x) {
  const Numerics& numerics = x.numerics();
  return format_of(numerics.compute_dtype(false)).unit_roundoff() * (numerics.any_rounding ? 2 : 1);
}

double short_multiplier_error(const Value& x) {
  const auto bits = static_cast<int>(x.numerics().multiplier_fraction_bits);
  return bits == 0 || !is_fixed_point(x) ? 0 : std::ldexp(0.5, -bits);
}

bool is_fixed_point(const Value& x) { return x.numerics().requantize >= Requantize::fixed_once; }

Value rounded_steps(const Value& steps, const Value& zero_point, bool is_exact,
                    const Value& slack) {
  // Kernels add the zero point before or after they round, and a half too where ties go away.
  if (!is_exact) {
    const double adding = 2 * kLevels * compute_roundoff(steps);
    return round(within(steps,
                        slack.is_constant() ? Value(slack.number() + adding) : slack + adding)) +
           zero_point;
  }
  const auto nearest = [&](const Value& x) {
    if (steps.numerics().requantize == Requantize::by_float) return round(x);
    return trunc(kept_exact(x + select(x < 0, -0.5, 0.5)));
  };
  return any_of(nearest(steps) + zero_point, nearest(kept_exact(steps + zero_point)));
}

Value requantized(const Totals& totals, const std::vector<Scale>& factors,
                  const std::vector<Scale>& divisors, const Value& zero_point) {
  Scale multipliers = Scale::constant(1);
  for (const Scale& factor : factors) multipliers = combined(multipliers, factor, false);
  for (const Scale& divisor : divisors) multipliers = combined(multipliers, divisor, true);
  const bool has_powers = std::ranges::all_of(factors, &Scale::has_powers_of_two) &&
                          std::ranges::all_of(divisors, &Scale::has_powers_of_two);
  // A rounding for each step between the scales, and one more where a divisor is inverted first.
  const auto roundings = static_cast<int64_t>(factors.size() + 2 * divisors.size() - 1);
  const Value& exact = totals.exact;
  const double roundoff = compute_roundoff(exact);
  const Requantize scheme = exact.numerics().requantize;
  const bool may_overflow = totals.largest > INT32_MAX;
  if (is_fixed_point(exact)) {
    const FixedPointScaling scaling(
        exact, multipliers, has_powers ? 0 : static_cast<double>(roundings) * roundoff + 0x1p-40);
    const Value levels =
        (scheme == Requantize::fixed_once ? scaling.once() : scaling.twice()) + zero_point;
    const auto shifts_out = [&](double multiplier) {
      return multiplier > 0.5 && 4 * multiplier * totals.largest > INT32_MAX;
    };
    if (scheme == Requantize::fixed_twice && std::ranges::any_of(multipliers.values, shifts_out))
      return unless_too_wide(levels, exact * scaling.headroom());
    return may_overflow ? unless_too_wide(levels, exact) : levels;
  }
  const Value multiplier = multipliers.values.size() == 1
                               ? Value(multipliers.values[0])
                               : tensor_of<double>(exact.formula(), multipliers, std::identity());
  const bool is_exact = has_powers && totals.largest * roundoff <= 1;
  // The total's conversion and the product are one rounding each, and the product has its own.
  const Value steps = is_exact ? kept_exact(exact * multiplier)
                               : allow(exact * multiplier, {.roundings = roundings + 1});
  const Value slack =
      is_exact || !totals.cancelled.present() ? Value(0) : totals.cancelled * multiplier * roundoff;
  const Value levels = rounded_steps(steps, zero_point, is_exact, slack);
  return may_overflow ? unless_too_wide(levels, exact) : levels;
}

Value saturated(const Value& levels, double min, double max) {
  const DType to = levels.result_dtype();
  require(min <= max && min == std::floor(min) && max == std::floor(max) &&
              min <= format_of(to).max && max >= lowest_of(to),
          "the clamp is upside down, or not between values of the result's type");
  require(
      (std::isinf(min) || min >= lowest_of(to)) && (std::isinf(max) || max <= format_of(to).max),
      "the result's type does not hold a bound of the clamp");
  return clamp(levels, std::max(min, lowest_of(to)), std::min(max, format_of(to).max));
}

}  // namespace opfuzz
