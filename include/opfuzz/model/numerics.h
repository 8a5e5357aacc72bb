#pragma once

#include <opfuzz/core/dtype.h>

#include <limits>
#include <map>
#include <string>
#include <vector>

namespace opfuzz {

/// The steps whose accuracy a profile can state.
enum class Function : uint8_t {
  div,
  sqrt,
  rsqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  pow,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  log2,
  log10,
  exp2,
  erfc,
  atan2
};

inline constexpr std::array<std::string_view, 26> kFunctionNames{
    "div",   "sqrt",  "rsqrt", "exp",  "expm1", "log",  "log1p", "sin",  "cos",
    "tanh",  "erf",   "pow",   "tan",  "asin",  "acos", "atan",  "sinh", "cosh",
    "asinh", "acosh", "atanh", "log2", "log10", "exp2", "erfc",  "atan2"};

constexpr std::string_view name_of(Function function) {
  return kFunctionNames[static_cast<size_t>(function)];
}

/// A function's error is at most `ulp + ulp_per_x * |x|` ULP of the compute type, plus `abs`
/// where the argument x lies within `abs_range`.
struct Accuracy {
  using Range = std::array<double, 2>;
  static constexpr Range kEverywhere{-std::numeric_limits<double>::infinity(),
                                     std::numeric_limits<double>::infinity()};

  double ulp = 0;
  double abs = 0;
  double ulp_per_x = 0;
  Range abs_range = kEverywhere;
  double local_ulp = 0;  ///< Stands in for `ulp` where x lies within `local_range`.
  Range local_range = kEverywhere;
  /// Outside this, any result passes. It bounds a divisor's magnitude, and a power's base.
  Range domain = kEverywhere;
  bool operator==(const Accuracy&) const = default;
};

/// What a function has unless a profile says otherwise. Division and square root round correctly,
/// and an operator adds nothing to the errors of its steps.
constexpr Accuracy usual_accuracy(std::string_view name) {
  for (size_t i = static_cast<size_t>(Function::rsqrt); i < kFunctionNames.size(); ++i) {
    if (kFunctionNames[i] == name) return {.ulp = 4};
  }
  return {};
}

/// The type to which a contraction's operands may be rounded or truncated. The last two split each
/// operand into a high and a low part of that type, and add three of the four products.
enum class MatmulInputs : uint8_t { exact, tf32, bf16, f16, tf32x3, bf16x3 };

/// The order in which a kernel adds the terms of a sum. The default admits any.
struct SumOrder {
  int64_t lanes = 1;  ///< The terms are dealt to this many accumulators, in turn.
  /// Each takes at most this many, and such partial sums are joined pairwise. 0 for no limit.
  int64_t block = 0;

  /// The most additions that any one of `length` terms goes through.
  int64_t depth(int64_t length) const;
  bool operator==(const SumOrder&) const = default;
};

/// How an integer total is scaled to a quantized result. docs/quantization.md defines each.
enum class Requantize : uint8_t { by_float, by_float_away, fixed_once, fixed_twice };

/// How a kernel quantizes its activations on the fly, before it multiplies them by weights.
struct Activations {
  int64_t block = 0;     ///< The neighbours in a row that share a scale, or 0 for the whole row.
  int64_t levels = 127;  ///< The scale is a block's largest magnitude over this.
  DType scale = DType::f32;
  /// Or else the scale is the block's range, zero included, over 2 * levels + 1.
  bool is_symmetric = true;

  bool operator==(const Activations&) const = default;
};

/// What must leave every bit of a result as it is.
struct Invariances {
  bool runs = false;    ///< Running the call again.
  bool batch = false;   ///< Running one of its rows alone.
  bool layout = false;  ///< Other strides, addresses and aliasing.

  bool operator==(const Invariances&) const = default;
};

/// Facts about the arithmetic of one kernel on one type. The default is the `ieee` profile.
struct Numerics {
  std::optional<DType> compute;     ///< Unset: f32, or f64 where an operand is f64.
  std::optional<DType> accumulate;  ///< Likewise.
  DTypeSet flush_subnormals;
  MatmulInputs matmul_inputs = MatmulInputs::exact;
  bool any_rounding = false;
  bool nan_unspecified = false;
  bool infinity_unspecified = false;
  bool zero_sign_unspecified = false;
  /// By the name of a Function, or of an operator whose whole result has this further error.
  std::map<std::string, Accuracy, std::less<>> functions;
  /// Any of these replaces the derived interval with a fixed tolerance.
  std::optional<double> atol;
  std::optional<double> rtol;
  std::optional<double> qtol;
  /// Only for comparing two tensors. Unset: NaN is equal to NaN.
  std::optional<bool> equal_nan;
  SumOrder sum_order{};
  bool running_means = false;         ///< Or else a mean is a sum, divided once.
  bool saturating_sums = false;       ///< Of integers, which otherwise wrap.
  bool stored_intermediates = false;  ///< See `intermediate` in operators/building_blocks.h.
  /// The kernel may err by this many roundings of the magnitudes that it reads.
  double cancellation = 0;
  /// The conventions that the kernel follows where libraries differ, in order of name.
  std::vector<std::string> conventions{};
  Invariances invariant{};
  Requantize requantize = Requantize::by_float;
  std::optional<Activations> activations{};
  /// A fixed-point multiplier has only this many bits after the point. 0 for as many as Q31 gives.
  int64_t multiplier_fraction_bits = 0;

  static const Numerics& ieee();
  bool follows(std::string_view convention) const;
  void follow(const std::string& convention);

  /// The types of intermediates and of sums, for a call with or without an f64 operand.
  DType compute_dtype(bool has_f64) const {
    return compute.value_or(has_f64 ? DType::f64 : DType::f32);
  }
  DType accumulate_dtype(bool has_f64) const {
    return accumulate.value_or(has_f64 ? DType::f64 : DType::f32);
  }
  /// What a contraction's operands may be converted to, if anything.
  std::optional<Format> matmul_format() const {
    constexpr Format kTf32{11, 0x1p-136, 0x1p-126, 0x1.ffcp127, true};
    if (matmul_inputs == MatmulInputs::exact) return std::nullopt;
    if (matmul_inputs == MatmulInputs::tf32 || matmul_inputs == MatmulInputs::tf32x3) return kTf32;
    return format_of(matmul_inputs == MatmulInputs::f16 ? DType::f16 : DType::bf16);
  }
  bool splits_products() const {
    return matmul_inputs == MatmulInputs::tf32x3 || matmul_inputs == MatmulInputs::bf16x3;
  }
  bool has_fixed_tolerance() const { return atol || rtol || qtol; }
  bool operator==(const Numerics&) const = default;
};

}  // namespace opfuzz
