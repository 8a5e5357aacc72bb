#include "zoo/long_rows/arithmetic.h"

#include <algorithm>

namespace zoo {
namespace {

constexpr size_t kLanes = 32;

// Through f64, so that the sum is not first rounded to f32.
float add_in_f16(float a, float b) { return f16(static_cast<double>(a) + b); }

template <class Adder>
float sum_in_lanes(std::span<const float> terms, Adder plus) {
  std::array<float, kLanes> lanes{};
  for (size_t i = 0; i < terms.size(); ++i) lanes[i % kLanes] = plus(lanes[i % kLanes], terms[i]);
  for (size_t used = std::min(terms.size(), kLanes); used > 1;) {
    const size_t kept = (used + 1) / 2;
    for (size_t i = kept; i < used; ++i) lanes[i - kept] = plus(lanes[i - kept], lanes[i]);
    used = kept;
  }
  return lanes[0];
}

float sum_in_f16_tree(std::span<const float> terms) {
  if (terms.size() <= 1) return terms.empty() ? 0 : terms[0];
  const size_t half = terms.size() / 2;
  return add_in_f16(sum_in_f16_tree(terms.first(half)), sum_in_f16_tree(terms.subspan(half)));
}

}  // namespace

float add(Arithmetic arithmetic, float a, float b) {
  return arithmetic == Arithmetic::wide ? a + b : add_in_f16(a, b);
}

float sum(Arithmetic arithmetic, std::span<const float> terms) {
  if (arithmetic == Arithmetic::wide) return sum_in_lanes(terms, std::plus<float>());
  if (arithmetic == Arithmetic::f16_tree) return sum_in_f16_tree(terms);
  return sum_in_lanes(terms, [](float a, float b) { return add_in_f16(a, b); });
}

Kernel declared_kernel(const std::string& op, void (*run)(Args), Arithmetic arithmetic,
                       const std::string& dtype) {
  constexpr std::array kSuffixes{"_long", "_f16_lanes", "_f16_tree", "_f16_steps"};
  Kernel kernel{.op = op,
                .run = run,
                .dtype = dtype,
                .own_name = op + kSuffixes[static_cast<size_t>(arithmetic)]};
  if (arithmetic == Arithmetic::wide && dtype != "f32") kernel.own_name += "_" + dtype;
  if (arithmetic != Arithmetic::wide) kernel.declaration = "numerics.accumulate = 'f16'\n";
  if (arithmetic == Arithmetic::f16_steps) kernel.declaration += "numerics.compute = 'f16'\n";
  return kernel;
}

}  // namespace zoo
