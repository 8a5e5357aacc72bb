#include "oracles/integers/integer_ranges.h"

#include <cmath>

#include "oracles/integers/integer_steps.h"

namespace opfuzz::oracle {
namespace {

// It holds every 64-bit integer, so a result is exact unless it overflows anyway.
using Wide = long double;

IntegerRange hull(IntegerRange a, IntegerRange b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

bool holds_zero(IntegerRange x) { return contains(x, {0, 0}); }

/// For a rule that is monotonic in each operand while the other is held.
template <class Rule>
IntegerRange at_corners(IntegerRange a, IntegerRange b, const Rule& rule) {
  const auto [lo, hi] =
      std::minmax<Wide>({rule(a.lo, b.lo), rule(a.lo, b.hi), rule(a.hi, b.lo), rule(a.hi, b.hi)});
  return range_between(lo, hi);
}

IntegerRange plus(IntegerRange a, IntegerRange b) { return at_corners(a, b, std::plus<Wide>()); }
IntegerRange times(IntegerRange a, IntegerRange b) {
  return at_corners(a, b, std::multiplies<Wide>());
}
IntegerRange negated(IntegerRange x) { return times(x, {-1, -1}); }

IntegerRange absolute(IntegerRange x) {
  const Wide lo = std::fabs(static_cast<Wide>(x.lo));
  const Wide hi = std::fabs(static_cast<Wide>(x.hi));
  return range_between(holds_zero(x) ? 0 : std::min(lo, hi), std::max(lo, hi));
}

IntegerRange quotients(IntegerRange a, IntegerRange b) {
  if (holds_zero(b)) return hull(a, negated(a));
  return at_corners(a, b, [](Wide x, Wide y) { return std::trunc(x / y); });
}

IntegerRange shifted(IntegerRange x, IntegerRange count) {
  return at_corners(x, count, [](Wide value, Wide by) {
    return std::floor(std::ldexp(value, static_cast<int>(std::clamp<Wide>(by, -64, 64))));
  });
}

IntegerRange wrapped(IntegerRange x, DType dtype) {
  const IntegerRange ends{integers::wrapped(x.lo, dtype), integers::wrapped(x.hi, dtype)};
  const auto width = [](IntegerRange range) { return static_cast<Wide>(range.hi) - range.lo; };
  return width(ends) == width(x) ? ends : range_of(dtype);
}

IntegerRange range_of_values(const Elements& values) {
  IntegerRange range{0, 0};
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t value = integers::wrapped(static_cast<int64_t>(values.bits(i)), values.dtype());
    range = hull(range, {value, value});
  }
  return range;
}

}  // namespace

IntegerRange range_between(Wide lo, Wide hi) {
  if (!(lo >= -0x1p63L && hi < 0x1p63L)) return {};
  return {static_cast<int64_t>(lo), static_cast<int64_t>(hi)};
}

IntegerRange step_range(const FlatNode& node, const std::array<IntegerRange, 3>& operands) {
  const IntegerRange a = operands[0];
  const IntegerRange b = operands[1];
  const IntegerRange c = operands[2];
  if (a.lo == a.hi && b.lo == b.hi && c.lo == c.hi) {
    const int64_t value = integers::with_rule(node, [&](const auto& rule) {
      return rule([&] { return a.lo; }, [&] { return b.lo; }, [&] { return c.lo; });
    });
    return {value, value};
  }
  switch (node.step) {
    case Step::negate: return negated(a);
    case Step::abs: return absolute(a);
    case Step::add: return plus(a, b);
    case Step::subtract: return at_corners(a, b, std::minus<Wide>());
    case Step::multiply: return times(a, b);
    case Step::product: return times(times(a, b), c);
    case Step::square: return times(absolute(a), absolute(a));
    case Step::quotient: return quotients(a, b);
    case Step::shift: return shifted(a, b);
    case Step::pow: return {};
    case Step::minimum: return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Step::maximum: return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Step::wrap: return wrapped(a, node.dtype);
    // Comparing and choosing follow the rules of reals, and lowering drops the rest from integers.
    case Step::less:
    case Step::select:
    case Step::floor:
    case Step::round:
    case Step::trunc:
    case Step::reciprocal:
    case Step::function:
    case Step::atan2:
    case Step::remainder:
    case Step::to_integer:
    case Step::to_float:
    case Step::to_real:
    case OPFUZZ_WIDENING_STEPS:
    case OPFUZZ_SOURCE_STEPS:
    case OPFUZZ_MOVEMENT_STEPS:
    case OPFUZZ_REDUCTION_STEPS: break;
  }
  misplaced_step();
}

IntegerRange possible_range(const FlatFormula& formula, const FlatNode& node) {
  const auto operand = [&](size_t slot) {
    return node.operands[slot] < 0 ? IntegerRange{0, 0} : formula.nodes[node.operands[slot]].range;
  };
  const auto only = [](int64_t value) { return IntegerRange{value, value}; };
  const IntegerRange counts{0, node.length};
  switch (node.step) {
    case Step::input: return node.origin >= 0 ? node.range : range_of_values(*node.values);
    case Step::constant: return only(integer_of(node.recorded->number));
    case Step::unspecified: return {};
    case OPFUZZ_MOVEMENT_STEPS: return hull(operand(0), operand(node.operands[1] < 0 ? 0 : 1));
    case Step::any_of: return hull(operand(0), operand(1));
    case Step::select: return hull(operand(1), operand(2));
    case Step::less: return {0, 1};
    case Step::to_integer: return range_of(node.dtype);
    case Step::argmax: return counts;
    case Step::row_max:
    case Step::row_min:
      return node.length == 0 ? only(extreme_of_none(formula, node.step)) : operand(0);
    case Step::sum:
    case Step::cumsum: return times(operand(0), counts);
    case Step::contract:
      // Zero is included, so that the range holds the sum before its addend too.
      return plus(times(times(operand(0), operand(1)), counts), hull(operand(2), {0, 0}));
    case Step::negate:
    case Step::abs:
    case Step::add:
    case Step::subtract:
    case Step::multiply:
    case Step::product:
    case Step::square:
    case Step::quotient:
    case Step::shift:
    case Step::pow:
    case Step::minimum:
    case Step::maximum:
    case Step::wrap: return step_range(node, {operand(0), operand(1), operand(2)});
    // These give reals, or lowering drops them from integers.
    case Step::term_summary:
    case Step::floor:
    case Step::round:
    case Step::trunc:
    case Step::reciprocal:
    case Step::function:
    case Step::atan2:
    case Step::remainder:
    case Step::to_float:
    case Step::to_real:
    case Step::allow:
    case Step::declared:
    case Step::stored_as:
    case Step::limit:
    case Step::skippable:
    case Step::unless_overflow:
    case Step::mean: break;
  }
  misplaced_step();
}

int64_t extreme_of_none(const FlatFormula& formula, Step step) {
  const DType result = formula.graph->result_dtype;
  const IntegerRange range = range_of(is_float(result) ? DType::i64 : result);
  return step == Step::row_max ? range.lo : range.hi;
}

}  // namespace opfuzz::oracle
