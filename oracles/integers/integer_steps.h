#pragma once

// What each element-wise step does to integers. They have 64 bits, and wrap.

#include <algorithm>

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle::integers {

inline uint64_t bits(int64_t value) { return static_cast<uint64_t>(value); }
inline constexpr auto plus = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(bits(a) + bits(b));
};
inline constexpr auto minus = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(bits(a) - bits(b));
};
inline constexpr auto times = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(bits(a) * bits(b));
};

/// Processors trap on dividing by 0, and the lowest integer by -1.
inline int64_t quotient(int64_t a, int64_t b) { return b == 0 || b == -1 ? times(a, b) : a / b; }

inline int64_t power(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (uint64_t rest = bits(exponent); rest != 0; rest >>= 1, base = times(base, base))
    result = times(result, (rest & 1U) != 0 ? base : 1);
  return result;
}

inline int64_t shifted(int64_t x, int64_t count) {
  if (count < 0) return x >> -std::max<int64_t>(count, -63);
  return count < 64 ? static_cast<int64_t>(bits(x) << count) : 0;
}

/// The low bits, as the type reads them.
inline int64_t wrapped(int64_t x, DType dtype) {
  const auto spare = static_cast<int>(64 - info(dtype).bits);
  const uint64_t top = bits(x) << spare;
  return lowest_of(dtype) < 0 ? static_cast<int64_t>(top) >> spare
                              : static_cast<int64_t>(top >> spare);
}

/// Calls `use` with the node's rule. That takes three functions, each of which reads an operand.
template <class Use>
auto with_rule(const FlatNode& node, const Use& use) {
  switch (node.step) {
    case Step::negate: return use([](auto a, auto, auto) { return minus(0, a()); });
    case Step::abs: return use([](auto a, auto, auto) { return a() < 0 ? minus(0, a()) : a(); });
    case Step::add: return use([](auto a, auto b, auto) { return plus(a(), b()); });
    case Step::subtract: return use([](auto a, auto b, auto) { return minus(a(), b()); });
    case Step::multiply: return use([](auto a, auto b, auto) { return times(a(), b()); });
    case Step::product:
      return use([](auto a, auto b, auto c) { return times(times(a(), b()), c()); });
    case Step::square: return use([](auto a, auto, auto) { return times(a(), a()); });
    case Step::quotient: return use([](auto a, auto b, auto) { return quotient(a(), b()); });
    case Step::shift: return use([](auto a, auto b, auto) { return shifted(a(), b()); });
    case Step::pow: return use([](auto a, auto b, auto) { return power(a(), b()); });
    case Step::minimum: return use([](auto a, auto b, auto) { return std::min(a(), b()); });
    case Step::maximum: return use([](auto a, auto b, auto) { return std::max(a(), b()); });
    case Step::less: return use([](auto a, auto b, auto) { return int64_t{a() < b()}; });
    case Step::select: return use([](auto a, auto b, auto c) { return a() != 0 ? b() : c(); });
    case Step::wrap:
      return use([dtype = node.dtype](auto a, auto, auto) { return wrapped(a(), dtype); });
    // These take or give a real, or have no one result, or lowering drops them from integers.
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

}  // namespace opfuzz::oracle::integers
