#include "simulated_kernel.h"

#include <algorithm>
#include <cmath>

#pragma GCC diagnostic error "-Wswitch"

namespace opfuzz::test {
namespace {

/// It holds every value of every type, so it carries integers too.
using Number = long double;
using Numbers = std::vector<Number>;

Number spacing(Number x, const Format& format) {
  if (std::fabs(x) < format.min_normal) return format.step;
  return std::ldexp(1.0L, std::ilogb(x) + 1 - format.precision);
}

Number low_bits(DType dtype, __int128 value) { return decode(dtype, static_cast<uint64_t>(value)); }

__int128 whole(Number x) { return static_cast<int64_t>(x); }

Number shifted(Number x, Number count) {
  if (count >= 64) return 0;
  if (count >= 0) return low_bits(DType::i64, whole(x) * (__int128{1} << static_cast<int>(count)));
  return std::floor(std::ldexp(x, static_cast<int>(std::max(count, -64.0L))));
}

Number function_value(Function function, Number x, Number y) {
  switch (function) {
    case Function::div: return 1 / x;
    case Function::sqrt: return std::sqrt(x);
    case Function::rsqrt: return 1 / std::sqrt(x);
    case Function::exp: return std::exp(x);
    case Function::expm1: return std::expm1(x);
    case Function::log: return std::log(x);
    case Function::log1p: return std::log1p(x);
    case Function::sin: return std::sin(x);
    case Function::cos: return std::cos(x);
    case Function::tanh: return std::tanh(x);
    case Function::erf: return std::erf(x);
    case Function::tan: return std::tan(x);
    case Function::asin: return std::asin(x);
    case Function::acos: return std::acos(x);
    case Function::atan: return std::atan(x);
    case Function::sinh: return std::sinh(x);
    case Function::cosh: return std::cosh(x);
    case Function::asinh: return std::asinh(x);
    case Function::acosh: return std::acosh(x);
    case Function::atanh: return std::atanh(x);
    case Function::log2: return std::log2(x);
    case Function::log10: return std::log10(x);
    case Function::exp2: return std::exp2(x);
    case Function::erfc: return std::erfc(x);
    case Function::atan2: return std::atan2(x, y);
    case Function::pow: break;
  }
  return std::pow(x, y);
}

class Simulator {
 public:
  Simulator(const Formula& formula, const Numerics& numerics, Choices& choices)
      : formula_(formula), numerics_(numerics), choices_(choices) {
    const bool has_f64 = formula.result_dtype == DType::f64 ||
                         std::ranges::count(formula.call->inputs, DType::f64, &Operand::dtype) > 0;
    compute_ = numerics.compute_dtype(has_f64);
    accumulate_ = numerics.accumulate_dtype(has_f64);
  }

  Simulation run() {
    for (const Node& node : formula_.nodes) {
      is_integer_ = node.type == NumberType::integer;
      overflows_ = false;
      rounds_ = choices_.percent(85);
      Numbers values = evaluate(node);
      result_.nodes.push_back(std::move(values));
      overflowed_.push_back(overflows_ && traits_of(node.step).typing != Typing::integer);
    }
    const DType dtype = formula_.result_dtype;
    const int top = formula_.outputs[0].node;
    result_.is_defined &= !is_float(dtype) || !overflowed_[top];
    result_.output = Elements(dtype, formula_.nodes[top].size);
    const bool is_copy = is_float(dtype) && formula_.is_movement(top, dtype);
    for (int64_t i = 0; const Number value : result_.nodes[top])
      result_.output.set(i++, is_copy ? value : converted(value, formula_.nodes[top].type, dtype));
    return std::move(result_);
  }

 private:
  Number flushed(Number x, DType dtype) {
    const bool may_flush = x != 0 && std::fabs(x) < format_of(dtype).min_normal &&
                           numerics_.flush_subnormals.contains(dtype);
    return may_flush && choices_.percent(70) ? std::copysign(0.0L, x) : x;
  }

  Number rounded(Number x, DType dtype) {
    const Format& format = format_of(dtype);
    if (!numerics_.any_rounding || !std::isfinite(x)) return flushed(rounded_to(dtype, x), dtype);
    const Number step = spacing(x, format);
    const bool goes_outward = choices_.percent(50);
    const Number size =
        (goes_outward ? std::ceil(std::fabs(x) / step) : std::floor(std::fabs(x) / step)) * step;
    return flushed(
        rounded_to(dtype,
                   std::copysign(goes_outward ? size : std::min<Number>(size, format.max), x)),
        dtype);
  }

  /// Declared precision is a floor, so some steps run in f64.
  Number computed(Number x) { return rounded(x, rounds_ ? compute_ : DType::f64); }

  Number converted(Number x, NumberType from, DType dtype) {
    if (is_float(dtype)) return rounded(x, dtype);
    if (from == NumberType::integer) return low_bits(dtype, whole(x));
    const bool fits = rounded_to(dtype, x) == std::trunc(x);
    return fits ? rounded_to(dtype, x) : low_bits(dtype, choices_.bits());
  }

  Number wrapped(__int128 value) {
    overflows_ |= value != static_cast<int64_t>(value);
    return low_bits(DType::i64, value);
  }

  /// Rounding down makes the difference of equal numbers a negative zero.
  Number exact_sum(Number a, Number b) {
    return numerics_.any_rounding && choices_.percent(50) ? -(-a - b) : a + b;
  }
  Number plus(Number a, Number b) {
    return is_integer_ ? wrapped(whole(a) + whole(b)) : computed(exact_sum(a, b));
  }
  Number minus(Number a, Number b) {
    return is_integer_ ? wrapped(whole(a) - whole(b)) : plus(a, -b);
  }
  Number times(Number a, Number b) {
    return is_integer_ ? wrapped(whole(a) * whole(b)) : computed(a * b);
  }

  Number integer_power(Number base, Number exponent) {
    overflows_ |= exponent < 0;
    Number result = 1;
    for (int bit = 63; bit >= 0; --bit) {
      result = times(result, result);
      if (((whole(exponent) >> bit) & 1) != 0) result = times(result, base);
    }
    return result;
  }

  /// Rounding may take one of the function's ULP, and a ULP is at least the unit roundoff.
  Number approximated(Function function, Number x, Number y) {
    const auto declared = numerics_.functions.find(name_of(function));
    const Accuracy accuracy = declared == numerics_.functions.end()
                                  ? usual_accuracy(name_of(function))
                                  : declared->second;
    const Number value = function_value(function, x, y);
    const Format& format = format_of(compute_);
    const Number error =
        std::max(accuracy.ulp - 1, 0.0) * format.unit_roundoff() * choices_.pick({-1, 0, 1});
    return computed(std::fabs(value) >= format.min_normal ? value * (1 + error) : value);
  }

  /// NaN wins, and either zero may.
  Number larger(Number a, Number b) {
    if (std::isnan(a) || std::isnan(b)) return NAN;
    return a > b || (a == b && choices_.percent(50)) ? a : b;
  }
  Number smaller(Number a, Number b) { return -larger(-a, -b); }

  /// An operand, as the step reads it.
  Numbers operand(const Node& node, size_t slot) {
    const int id = node.operands[slot];
    if (id < 0) return {};
    Numbers values = result_.nodes[id];
    const auto is_real = [&](int other) {
      return other >= 0 && formula_.nodes[other].type == NumberType::real;
    };
    overflows_ |= overflowed_[id];
    if (is_real(id) || node.step == Step::to_float) {
      overflows_ &= node.step != Step::to_float;
    } else if (!is_integer_ ||
               (node.step == Step::less && std::ranges::any_of(node.operands, is_real))) {
      result_.is_defined &= !overflowed_[id];
      for (Number& value : values) value = on_load(value, node);
    }
    return values;
  }

  /// A value that is only moved keeps its bits, unless the profile names a compute type.
  Number on_load(Number x, const Node& user) {
    return rounds(user.step) && rounds_ ? rounded(x, compute_) : x;
  }

  Numbers evaluate(const Node& node) {
    const Access access = traits_of(node.step).access;
    std::array<Numbers, 3> operands;
    for (size_t slot = 0; slot < operands.size() && access != Access::source; ++slot)
      operands[slot] = operand(node, slot);
    for (Numbers& values : operands) {
      if (!is_integer_)
        std::ranges::transform(values, values.begin(), [&](Number x) { return on_load(x, node); });
    }
    Numbers values(node.size);
    for (int64_t i = 0; i < node.size; ++i) values[i] = element(node, operands, i);
    return values;
  }

  Number element(const Node& node, const std::array<Numbers, 3>& operands, int64_t i) {
    const auto at = [&](size_t slot) {
      return traits_of(node.step).access == Access::elementwise && node.operands[slot] >= 0
                 ? operands[slot][i]
                 : 0;
    };
    const Number a = at(0);
    const Number b = at(1);
    const Number c = at(2);
    switch (node.step) {
      case Step::input: return formula_.values(node).value(i);
      case Step::constant: return is_integer_ ? integer_constant(node.number) : node.number;
      case Step::unspecified: return choices_.between(-1000, 1000);
      case Step::term_summary: return 0;
      case Step::reshape: return operands[0][i];
      case Step::broadcast: {
        const Shape& from = formula_.nodes[node.operands[0]].shape;
        return operands[0][offset_of(unravel(i, node.shape),
                                     broadcast_strides(from, dense_strides(from), node.shape))];
      }
      case Step::view: {
        const int64_t source = source_of(formula_.maps[node.index], i);
        return source < 0 ? operands[1][i] : operands[0][source];
      }
      case Step::negate: return is_integer_ ? minus(0, a) : -a;
      case Step::abs: return is_integer_ && a < 0 ? minus(0, a) : std::fabs(a);
      case Step::floor: return std::floor(a);
      case Step::round: return std::nearbyint(a);
      case Step::trunc: return std::trunc(a);
      case Step::add: return plus(a, b);
      case Step::subtract: return minus(a, b);
      case Step::multiply: return times(a, b);
      case Step::product: {
        std::array factors{a, b, c};
        choices_.shuffle(factors);
        return times(times(factors[0], factors[1]), factors[2]);
      }
      case Step::square: return times(a, a);
      case Step::quotient: return b == 0 ? 0 : wrapped(whole(a) / whole(b));
      case Step::shift: return shifted(a, b);
      case Step::minimum: return smaller(a, b);
      case Step::maximum: return larger(a, b);
      case Step::reciprocal:

      case Step::atan2:
      case Step::function:
      case Step::pow: return is_integer_ ? integer_power(a, b) : approximated(node.function, a, b);
      case Step::remainder: return std::fmod(a, b);
      case Step::less: return a < b ? 1 : 0;
      case Step::select: return a != 0 ? b : c;
      case Step::to_integer:
        if (node.saturates && !std::isnan(a)) return rounded_to(node.dtype, a);
        [[fallthrough]];
      case Step::wrap:
      case Step::to_float: return converted(a, formula_.nodes[node.operands[0]].type, node.dtype);
      case Step::any_of: return choices_.percent(50) ? a : b;
      case Step::stored_as: return rounds_ ? rounded(a, node.dtype) : a;
      case Step::to_real:
      case Step::allow:
      case Step::declared:
      case Step::limit:
      case Step::skippable:
      case Step::unless_overflow: return a;
      case Step::sum:
      case Step::cumsum: return total(row_of(node, operands[0], i));
      case Step::mean: return mean(row_of(node, operands[0], i));
      case Step::row_max:
      case Step::row_min: return extreme(row_of(node, operands[0], i), node.step == Step::row_max);
      case Step::argmax: return argmax(row_of(node, operands[0], i));
      case Step::contract: break;
    }
    return contracted(node, operands, i);
  }

  Number integer_constant(Number number) {
    overflows_ |= rounded_to(DType::i64, number) != number;
    return rounded_to(DType::i64, number);
  }

  int64_t source_of(const IndexMap& map, int64_t position) const {
    const Index index = unravel(position, map.shape);
    if (map.pieced_axis < 0) return map.offset + offset_of(index, map.strides);
    const int64_t along = index[map.pieced_axis];
    const Piece* piece = &formula_.pieces[map.first_piece];
    while (along >= piece->end) ++piece;
    return map.offset + offset_of(index.with(map.pieced_axis, 0), map.strides) +
           piece->source(along);
  }

  /// The elements that one result of a reduction is made of, in order.
  Numbers row_of(const Node& node, const Numbers& all, int64_t position) const {
    const Shape& shape = formula_.nodes[node.operands[0]].shape;
    const Index own = unravel(position, node.shape);
    Shape extents = shape;
    Index first = own;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!node.reduces(axis)) extents[axis] = 1;
      if (node.reduces(axis) && node.step == Step::cumsum) extents[axis] = own[axis] + 1;
      if (node.reduces(axis)) first[axis] = 0;
    }
    const Strides strides = dense_strides(shape);
    Numbers row;
    for (const Index& index : indices(extents))
      row.push_back(all[offset_of(first, strides) + offset_of(index, strides)]);
    return row;
  }

  /// One after another, or as a random tree.
  Number total(Numbers terms) {
    if (terms.empty() || choices_.percent(50)) terms.push_back(0);
    choices_.shuffle(terms);
    const bool is_tree = choices_.percent(50);
    while (terms.size() > 1) {
      const Number last = terms.back();
      terms.pop_back();
      Number& other = is_tree ? terms[choices_.below(std::ssize(terms))] : terms.back();
      other = is_integer_ ? plus(other, last) : rounded(exact_sum(other, last), accumulate_);
    }
    return terms[0];
  }

  Number mean(Numbers terms) {
    const auto count = static_cast<Number>(terms.size());
    if (terms.empty() || choices_.percent(40)) return computed(total(terms) / count);
    const Number share = computed(1 / count);
    if (!numerics_.running_means || choices_.percent(50)) return times(total(terms), share);
    for (Number& term : terms) term = times(term, share);
    return total(terms);
  }

  Number extreme(const Numbers& row, bool is_max) {
    const Number far = is_max ? -HUGE_VALL : HUGE_VALL;
    if (row.empty() && is_integer_) {
      // In reals it would be infinite.
      overflows_ = true;
      return rounded_to(is_float(formula_.result_dtype) ? DType::i64 : formula_.result_dtype, far);
    }
    Number best = far;
    for (const Number x : row) best = is_max ? larger(best, x) : smaller(best, x);
    return best;
  }

  static Number argmax(const Numbers& row) {
    const auto nan = std::ranges::find_if(row, [](Number x) { return std::isnan(x); });
    return (nan != row.end() ? nan : std::ranges::max_element(row)) - row.begin();
  }

  Number cut(Number x) {
    const std::optional<Format> format = numerics_.matmul_format();
    if (!format || is_integer_ || !rounds_ || !std::isfinite(x)) return x;
    const Number step = spacing(x, *format);
    if (choices_.percent(50))
      return std::clamp<Number>(std::trunc(x / step) * step, -format->max, format->max);
    const Number nearest = std::round(x / step) * step;
    return std::fabs(nearest) > format->max ? x * HUGE_VALL : nearest;
  }

  Number contracted(const Node& node, const std::array<Numbers, 3>& operands, int64_t position) {
    const int64_t columns = node.shape[-1];
    const int64_t row = position / columns;
    const int64_t column = row / node.shape[-2] * columns + position % columns;
    const bool is_fused = !is_integer_ && choices_.percent(50);
    Numbers terms;
    for (int64_t k = 0; k < node.length; ++k) {
      const Number a = cut(operands[0][row * node.length + k]);
      const Number b = cut(operands[1][column * node.length + k]);
      terms.push_back(is_fused ? a * b : times(a, b));
    }
    if (node.operands[2] >= 0) terms.push_back(operands[2][position]);
    return total(terms);
  }

  const Formula& formula_;
  const Numerics& numerics_;
  Choices& choices_;
  DType compute_;
  DType accumulate_;
  Simulation result_;
  std::vector<bool> overflowed_;  ///< For each node: whether it differs from its value in reals.
  // Of the node at hand.
  bool is_integer_ = false;
  bool overflows_ = false;
  bool rounds_ = true;
};

}  // namespace

Simulation simulate_kernel(const Formula& formula, const Numerics& numerics, Choices& choices) {
  return Simulator(formula, numerics, choices).run();
}

}  // namespace opfuzz::test
