#pragma once

// Labels for the steps that a switch hands elsewhere, as in `case OPFUZZ_REDUCTION_STEPS:`. With
// them a switch can list every step, so that one which forgets a new step does not compile.

#include <opfuzz/model/step.h>

#include <stdexcept>

#pragma GCC diagnostic error "-Wswitch"

// clang-format off
#define OPFUZZ_SOURCE_STEPS \
  Step::input: case Step::constant: case Step::unspecified: case Step::term_summary

#define OPFUZZ_MOVEMENT_STEPS Step::reshape: case Step::broadcast: case Step::view

#define OPFUZZ_ELEMENTWISE_STEPS                                                              \
  Step::negate: case Step::abs: case Step::floor: case Step::round: case Step::trunc:         \
  case Step::add: case Step::subtract: case Step::multiply: case Step::product:               \
  case Step::square: case Step::reciprocal: case Step::quotient: case Step::shift:            \
  case Step::minimum: case Step::maximum: case Step::function: case Step::pow:                \
  case Step::atan2: case Step::remainder:                                                     \
  case Step::less: case Step::select: case Step::wrap: case Step::to_integer:                 \
  case Step::to_float: case Step::to_real: case OPFUZZ_WIDENING_STEPS

#define OPFUZZ_WIDENING_STEPS                                                                 \
  Step::any_of: case Step::allow: case Step::declared: case Step::stored_as:                  \
  case Step::limit: case Step::skippable: case Step::unless_overflow

#define OPFUZZ_REDUCTION_STEPS                                                                \
  Step::sum: case Step::mean: case Step::row_max: case Step::row_min: case Step::argmax:      \
  case Step::cumsum: case Step::contract
// clang-format on

namespace opfuzz::oracle {

[[noreturn, gnu::cold]] inline void misplaced_step() {
  throw std::logic_error("a step reached a rule that is not its own");
}

}  // namespace opfuzz::oracle
