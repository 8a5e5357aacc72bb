#pragma once

#include <opfuzz/model/formula.h>

namespace opfuzz {

/// A tensor inside a formula. Computing with it records steps, which the oracle later evaluates
/// under a profile. Operands broadcast as in NumPy, and plain numbers are constants.
///
/// A value is an integer or a real. As in C, `2` is an integer, `2.0` is a real, and a step on both
/// gives a real. A kernel may convert such an integer as early as it likes, and so do the sums and
/// products before it in real arithmetic, unless a `cast` says where it converts.
class Value {
 public:
  /// An optional input that is absent.
  Value() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number)
      : number_(static_cast<long double>(number)),
        present_(true),
        constant_type_(std::is_integral_v<Number> ? NumberType::integer : NumberType::real) {}
  Value(Formula& formula, int node, const Shape& shape, int scale = -1)
      : formula_(&formula), node_(node), scale_(scale), shape_(shape), present_(true) {}
  /// Blocks are decoded, to f32.
  static Value input(Formula& formula, size_t index);
  /// A tensor that the operator has worked out itself. While the inputs have no values, it needs
  /// none.
  static Value known(Formula& formula, const Shape& shape, Elements values);

  bool present() const { return present_; }
  const Shape& shape() const { return shape_; }
  int64_t shape(int64_t axis) const { return shape_[normalize_axis(axis, rank())]; }
  int rank() const { return shape_.rank(); }
  int64_t size() const { return shape_.product(); }
  NumberType type() const { return is_constant() ? constant_type_ : formula_->nodes[node_].type; }
  /// The operand, for a value that is an input.
  const Operand& operand() const;
  /// Whether an input's values are there. They are not while its case is being generated.
  bool has_values() const { return present_ && operand().values.size() == operand().size(); }
  /// The type of the operator's results.
  DType result_dtype() const { return formula().result_dtype; }

  /// What the kernel declares, for a formula whose steps depend on that.
  const Numerics& numerics() const { return *formula().numerics; }
  Formula& formula() const;
  bool is_constant() const { return formula_ == nullptr; }
  long double number() const { return number_; }
  int node() const { return node_; }
  int scale_node() const { return scale_; }
  /// The node that holds this value with the given shape, broadcast if need be.
  int node_in(Formula& formula, const Shape& shape) const;

 private:
  long double number_ = 0;
  Formula* formula_ = nullptr;
  int node_ = -1;
  int scale_ = -1;
  Shape shape_;
  bool present_ = false;
  NumberType constant_type_ = NumberType::real;
};

// Arithmetic. On reals, each step may round to the compute type. Integers wrap at 64 bits.

Value operator-(const Value& x);
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
/// Admits multiplying by the reciprocal. In a call with no float operand, two integers give their
/// `quotient`.
Value operator/(const Value& a, const Value& b);
/// The same, but exact where dividing by a power of two is. For a quotient that stands alone.
Value lone_quotient(const Value& a, const Value& b);
/// Says that a sum, a difference or a product has no error where the compute type holds it.
Value kept_exact(const Value& x);
/// In any order. The first must not be a constant.
Value product(const Value& a, const Value& b, const Value& c);
Value square(const Value& x);
Value reciprocal(const Value& x);
Value abs(const Value& x);
Value floor(const Value& x);
Value ceil(const Value& x);
Value trunc(const Value& x);
/// Ties go to even.
Value round(const Value& x);
/// What is left of a after dividing by b toward zero. It is exact, as C's is, on integers too.
Value fmod(const Value& a, const Value& b);
/// NaN wins, in these three.
Value minimum(const Value& a, const Value& b);
Value maximum(const Value& a, const Value& b);
Value clamp(const Value& x, const Value& low, const Value& high);

// Steps on integers alone.

/// Toward zero. Dividing by zero gives zero.
Value quotient(const Value& a, const Value& b);
/// x * 2^count. A negative count shifts the other way.
Value shift_left(const Value& x, const Value& count);
/// x / 2^count, rounded down.
Value shift_right(const Value& x, const Value& count);

// Conversions, which must happen.

/// To a float type it rounds, as a store does. To an integer type, an integer wraps and a real is
/// truncated; a real that does not fit may give any value. Bool is true for anything but zero.
Value cast(DType dtype, const Value& x);
/// As `cast`, but what does not fit gives the nearest finite value that does.
Value saturate(DType dtype, const Value& x);

// Elementary functions, as accurate as the profile says.

Value sqrt(const Value& x);
Value rsqrt(const Value& x);
Value exp(const Value& x);
/// exp(shifted), where `shifted` is `x` less the largest of its row. Unless the profile says
/// otherwise it is exactly 1 where both are 0, and exactly 0 where it is too small to show in any
/// result. A softmax over zeros and masked elements so has an exact sum.
Value shifted_exp(const Value& shifted, const Value& x);
Value expm1(const Value& x);
Value log(const Value& x);
Value log1p(const Value& x);
Value sin(const Value& x);
Value cos(const Value& x);
Value tanh(const Value& x);
Value erf(const Value& x);
Value pow(const Value& base, const Value& exponent);
Value tan(const Value& x);
Value asin(const Value& x);
Value acos(const Value& x);
Value atan(const Value& x);
Value sinh(const Value& x);
Value cosh(const Value& x);
Value asinh(const Value& x);
Value acosh(const Value& x);
Value atanh(const Value& x);
Value log2(const Value& x);
Value log10(const Value& x);
Value exp2(const Value& x);
Value erfc(const Value& x);
/// The angle of the point (x, y), as in C.
Value atan2(const Value& y, const Value& x);

// Choices.

/// 1 or 0, and 0 if either side is NaN.
Value operator<(const Value& a, const Value& b);
Value operator>(const Value& a, const Value& b);
Value is_nan(const Value& x);
/// Anything but zero is true.
Value select(const Value& condition, const Value& if_true, const Value& if_false);

// What else a correct kernel may give.

/// Either form's result. The first is the reference.
Value any_of(const Value& first, const Value& second);
Value allow(const Value& x, const Allowance& allowance);
/// The same, `times` over.
Value allow(const Value& x, const Allowance& allowance, const Value& times);
/// Says which magnitudes an algorithm that cancels reads in place of `x`'s own, such as those of a
/// whole tile. It matters only where the kernel declares `cancellation`.
Value with_magnitude(const Value& x, const Value& magnitude);
/// Adds the error that a profile states under `functions.<name>`. The name must outlive the run.
/// `abs_range` and `ulp_per_x` go by the function's argument, or else by its result.
Value declared(std::string_view name, const Value& result, const Value& argument);
Value declared(std::string_view name, const Value& result);
/// The value, or the value after a round trip through memory of this type: a `cast` that may
/// happen.
Value stored_as(DType dtype, const Value& x);
/// Lets an infinity stand for a huge number too, so that a formula's limit passes beside its NaN.
Value limit(const Value& x);
/// A factor that some kernels multiply by zero and others skip. Both pass, even if it is not
/// finite.
Value may_be_skipped(const Value& x);
/// `result`, or anything at all where the finite `witness` may overflow.
Value unless_overflow(const Value& result, const Value& witness);
/// Any result passes.
Value unspecified(const Value& like);

// The scale against which a result counts as bounded.

Value with_scale(const Value& x, const Value& scale);
/// For a sum or a contraction, its largest term. Otherwise the magnitude.
Value scale_of(const Value& x);

}  // namespace opfuzz
