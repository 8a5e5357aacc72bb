#pragma once

// The primitive steps of a formula, and what is true of each however it is evaluated.

#include <array>
#include <cstddef>
#include <cstdint>

namespace opfuzz {

/// Integers are exact and have 64 bits. Reals round as the kernel's profile allows. The order is
/// that of promotion.
enum class NumberType : uint8_t { integer, real };

/// The order has no meaning. A switch over these lists every one, and has no default.
enum class Step : uint8_t {
  input,
  constant,
  unspecified,
  term_summary,  ///< Of its operand, a sum: the largest term, or with `counts_terms` their count.
  reshape,
  broadcast,
  view,  ///< Reads its first operand through an index map, and its second in the map's holes.
  negate,
  abs,
  floor,
  round,
  trunc,
  add,
  subtract,
  multiply,
  product,  ///< Of three, in any order.
  square,
  reciprocal,
  quotient,  ///< Of integers, toward zero.
  shift,     ///< Left, or right for a negative count.
  minimum,
  maximum,
  function,
  pow,
  atan2,
  remainder,  ///< Of reals, with the sign of the dividend.
  less,
  select,
  wrap,        ///< An integer to an integer type.
  to_integer,  ///< A real to an integer type.
  to_float,    ///< A rounding to a float type, which must happen.
  to_real,     ///< An integer that enters real arithmetic. Only lowering adds it.
  any_of,
  allow,
  declared,
  stored_as,
  limit,
  skippable,
  unless_overflow,
  sum,
  mean,
  row_max,
  row_min,
  argmax,
  cumsum,
  contract,
};

/// Which elements of its operands an element of the result depends on.
enum class Access : uint8_t {
  source,       ///< None that evaluation has to supply.
  movement,     ///< One, somewhere else.
  elementwise,  ///< Those at its own position.
  reduction,    ///< Whole rows.
};

/// How the result's type follows from the operands' types.
enum class Typing : uint8_t {
  promotes,  ///< Real if an operand is.
  picks,     ///< The same, for a result that is one of the operands. A condition does not count.
  idles,     ///< The same, for a step that leaves an integer as it is.
  compares,  ///< An integer, from promoted operands.
  integer,   ///< An integer, even where real arithmetic uses the result.
  real,      ///< A real.
};

/// Whether the result is a whole number.
enum class Wholeness : uint8_t { unknown, as_operands, always };

/// How a step lets correct kernels differ, on reals.
enum class Effect : uint8_t {
  none,
  rounds,  ///< To the compute or the accumulate type.
  widens,  ///< It only admits further results, so the reference is its first operand.
};

struct StepTraits {
  const char* name = nullptr;
  Access access{};
  Typing typing{};
  Wholeness wholeness = Wholeness::unknown;
  /// A bit for each operand that may reach the result with no arithmetic done on it.
  uint8_t hands_on = 0;
  Effect effect = Effect::none;
};

namespace detail {

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
/// A switch, so that a step with no row does not compile.
constexpr StepTraits step_row(Step step) {
  using enum Access;
  using enum Typing;
  using enum Wholeness;
  using enum Effect;
  // clang-format off
  switch (step) {
    case Step::input:           return {"input",           source,      promotes};
    case Step::constant:        return {"constant",        source,      promotes};
    case Step::unspecified:     return {"unspecified",     source,      promotes, always};
    case Step::term_summary:    return {"term_summary",    source,      real};
    case Step::reshape:         return {"reshape",         movement,    picks,    as_operands, 0b001};
    case Step::broadcast:       return {"broadcast",       movement,    picks,    as_operands, 0b001};
    case Step::view:            return {"view",            movement,    picks,    as_operands, 0b011};
    case Step::negate:          return {"negate",          elementwise, promotes, as_operands, 0b001};
    case Step::abs:             return {"abs",             elementwise, promotes, as_operands, 0b001};
    case Step::floor:           return {"floor",           elementwise, idles,    always};
    case Step::round:           return {"round",           elementwise, idles,    always};
    case Step::trunc:           return {"trunc",           elementwise, idles,    always};
    case Step::add:             return {"add",             elementwise, promotes, as_operands, 0,     rounds};
    case Step::subtract:        return {"subtract",        elementwise, promotes, as_operands, 0,     rounds};
    case Step::multiply:        return {"multiply",        elementwise, promotes, as_operands, 0,     rounds};
    case Step::product:         return {"product",         elementwise, promotes, as_operands, 0,     rounds};
    case Step::square:          return {"square",          elementwise, promotes, as_operands, 0,     rounds};
    case Step::reciprocal:      return {"reciprocal",      elementwise, real,     unknown,     0,     rounds};
    case Step::quotient:        return {"quotient",        elementwise, integer,  always};
    case Step::shift:           return {"shift",           elementwise, integer,  always};
    case Step::minimum:         return {"minimum",         elementwise, picks,    as_operands, 0b011};
    case Step::maximum:         return {"maximum",         elementwise, picks,    as_operands, 0b011};
    case Step::function:        return {"function",        elementwise, real,     unknown,     0,     rounds};
    case Step::pow:             return {"pow",             elementwise, promotes, unknown,     0,     rounds};
    case Step::atan2:           return {"atan2",           elementwise, real,     unknown,     0,     rounds};
    case Step::remainder:       return {"remainder",       elementwise, real};
    case Step::less:            return {"less",            elementwise, compares, always};
    case Step::select:          return {"select",          elementwise, picks,    as_operands, 0b110};
    case Step::wrap:            return {"wrap",            elementwise, integer,  always};
    case Step::to_integer:      return {"to_integer",      elementwise, integer,  always};
    case Step::to_float:        return {"to_float",        elementwise, real,     as_operands};
    case Step::to_real:         return {"to_real",         elementwise, real,     always};
    case Step::any_of:          return {"any_of",          elementwise, picks,    as_operands, 0b011, widens};
    case Step::allow:           return {"allow",           elementwise, idles,    unknown,     0b001, widens};
    case Step::declared:        return {"declared",        elementwise, idles,    unknown,     0b001, widens};
    case Step::stored_as:       return {"stored_as",       elementwise, real,     as_operands, 0,     widens};
    case Step::limit:           return {"limit",           elementwise, idles,    as_operands, 0b001, widens};
    case Step::skippable:       return {"skippable",       elementwise, idles,    as_operands, 0b001, widens};
    case Step::unless_overflow: return {"unless_overflow", elementwise, idles,    as_operands, 0b001, widens};
    case Step::sum:             return {"sum",             reduction,   promotes, as_operands, 0,     rounds};
    case Step::mean:            return {"mean",            reduction,   real,     unknown,     0,     rounds};
    case Step::row_max:         return {"row_max",         reduction,   picks,    as_operands, 0b001};
    case Step::row_min:         return {"row_min",         reduction,   picks,    as_operands, 0b001};
    case Step::argmax:          return {"argmax",          reduction,   compares, always};
    case Step::cumsum:          return {"cumsum",          reduction,   promotes, as_operands, 0,     rounds};
    case Step::contract:        return {"contract",        reduction,   promotes, as_operands, 0,     rounds};
  }
  // clang-format on
  return {};
}
#pragma GCC diagnostic pop

constexpr size_t count_steps() {
  size_t count = 0;
  while (step_row(static_cast<Step>(count)).name != nullptr) ++count;
  return count;
}

inline constexpr auto kStepTraits = [] {
  std::array<StepTraits, count_steps()> rows;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = step_row(static_cast<Step>(i));
  return rows;
}();

}  // namespace detail

constexpr const StepTraits& traits_of(Step step) {
  return detail::kStepTraits[static_cast<size_t>(step)];
}
constexpr const char* name_of(Step step) { return traits_of(step).name; }
constexpr bool is_reduction(Step step) { return traits_of(step).access == Access::reduction; }
constexpr bool rounds(Step step) { return traits_of(step).effect == Effect::rounds; }
/// A reduction that finds an element, and adds nothing up.
constexpr bool is_extreme(Step step) { return is_reduction(step) && !rounds(step); }
/// A sum, a mean, a running sum or a contraction.
constexpr bool is_sum(Step step) { return is_reduction(step) && rounds(step); }
/// Whether this operand only says which of the others is taken.
constexpr bool is_condition(Step step, size_t slot) { return step == Step::select && slot == 0; }

}  // namespace opfuzz
