#pragma once

// The ways in which the kernels for long rows add and round, and what each way declares.

#include "zoo/fault.h"

namespace zoo {

enum class Arithmetic : uint8_t {
  wide,       ///< All in f32, with sums in lanes.
  f16_lanes,  ///< Sums are kept in lanes of f16, as on ARM.
  f16_tree,   ///< Sums are added pairwise in f16, as in a GPU's shared memory.
  f16_steps,  ///< As f16_lanes, and other intermediates are rounded to f16 too.
};

float add(Arithmetic arithmetic, float a, float b);
float sum(Arithmetic arithmetic, std::span<const float> terms);

/// Rounds an intermediate that is not a sum.
inline float step(Arithmetic arithmetic, float value) {
  return arithmetic == Arithmetic::f16_steps ? static_cast<float>(f16(value)) : value;
}

/// Named "op_long" or "op_long_type" if it is wide, and otherwise as in "op_f16_lanes".
Kernel declared_kernel(const std::string& op, void (*run)(Args), Arithmetic arithmetic,
                       const std::string& dtype);

template <void (*Run)(Args, Arithmetic), Arithmetic With = Arithmetic::wide>
Kernel long_kernel(const char* op, const char* dtype = With == Arithmetic::wide ? "f32" : "f16") {
  return declared_kernel(op, [](Args args) { Run(args, With); }, With, dtype);
}

}  // namespace zoo
