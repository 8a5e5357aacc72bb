#pragma once

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/formula.h>

namespace opfuzz::test {

/// What one correct kernel gives. It runs the graph step by step in the declared arithmetic, and
/// shares no code with the oracle. Whatever the formula and the profile leave open is drawn: the
/// order of each sum, which roundings and flushes happen, and each function's error.
struct Simulation {
  Elements output;
  std::vector<std::vector<long double>> nodes;
  /// False if an integer overflowed 64 bits and then entered real arithmetic with no cast, which a
  /// formula leaves undefined.
  bool is_defined = true;
};

Simulation simulate_kernel(const Formula& formula, const Numerics& numerics, Choices& choices);

}  // namespace opfuzz::test
