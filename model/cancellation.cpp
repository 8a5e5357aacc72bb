#include "model/cancellation.h"

#include <opfuzz/core/value.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// Records the magnitude of each node that is asked for, once.
class Magnitudes {
 public:
  explicit Magnitudes(Formula& formula) : formula_(formula), known_(formula.nodes.size(), -1) {
    const Numerics& numerics = *formula.numerics;
    const bool has_f64 = formula.result_dtype == DType::f64;
    const Format& compute = format_of(numerics.compute_dtype(has_f64));
    const Format& accumulate = format_of(numerics.accumulate_dtype(has_f64));
    const double roundoff = cancellation_roundoff(numerics, has_f64);
    error_ = numerics.cancellation * roundoff * (numerics.any_rounding ? 2 : 1);
    largest_ = std::min(compute.max, accumulate.max);
    // Underflow loses as much as a rounding of the smallest normal number does, and a transform may
    // scale that up: by 24^2 in Winograd's F(4, 3).
    smallest_ = 576 * std::max(compute.min_normal, accumulate.min_normal) /
                (numerics.flush_subnormals.empty() ? 1 : roundoff);
    for (const auto& [node, magnitude] : formula.magnitudes)
      known_[node] = (value(magnitude) + smallest_).node();
  }

  Value value(int id) const { return {formula_, id, formula_.nodes[id].shape}; }

  /// Every value within the error of the node's own. Infinities that cancel can give anything.
  Value around(int id) {
    const Value size = of(id);
    const Value error = size * error_;
    const Value y = value(id);
    const double most = largest_ / formula_.numerics->cancellation;
    return any_of(y, select(size < most, any_of(y - error, y + error), unspecified(y)));
  }

 private:
  Value of(int id) {
    if (known_[id] < 0) known_[id] = record(id).node();
    return value(known_[id]);
  }

  /// A small constant factor may itself be a difference, as 1 - t is.
  Value of_term(int id) {
    const Node node = formula_.nodes[id];
    for (size_t slot = 0; slot < 2 && node.step == Step::multiply; ++slot) {
      const Node& factor = formula_.nodes[node.operands[slot]];
      if (factor.step == Step::constant && std::fabs(factor.number) < 1)
        return of(node.operands[1 - slot]);
    }
    return of(id);
  }

  /// The same step, on its operands' magnitudes.
  Value repeated(Node node) {
    const Node given = node;
    for_each_operand(given, [&](size_t slot, int operand) {
      if (!is_condition(node.step, slot)) node.operands[slot] = of(operand).node();
    });
    return value(formula_.add(node));
  }

  Value record(int id) {
    const Node node = formula_.nodes[id];
    const auto own = [&] { return abs(value(id)) + smallest_; };
    if (node.type == NumberType::integer) return own();
    const auto a = [&] { return of(node.operands[0]); };
    const StepTraits& traits = traits_of(node.step);
    if (traits.effect == Effect::widens || node.step == Step::negate) return a();
    if (node.step == Step::add || node.step == Step::subtract)
      return of_term(node.operands[0]) + of_term(node.operands[1]);
    if (node.step == Step::function && node.function == Function::exp) {
      // An argument's absolute error is a relative one of the result.
      const Value moved = exp(value(node.operands[0]) + minimum(a(), largest_) * error_);
      return own() + abs(moved - value(id)) * (1 / error_);
    }
    if (node.step == Step::contract) {
      // The large terms are summed before they cancel, which rounds them once for each channel. A
      // transform has about four roundings of its own, and a channel has nine taps.
      const auto length = static_cast<double>(node.length);
      return repeated(node) * (1 + length / 36) + smallest_ * length;
    }
    const bool is_linear = traits.access == Access::movement || node.step == Step::select ||
                           node.step == Step::multiply || node.step == Step::product ||
                           is_sum(node.step);
    // Other steps are not distributed. Were a square, a one-pass variance would pass.
    return is_linear ? repeated(node) : own();
  }

  Formula& formula_;
  std::vector<int> known_;
  double error_ = 0;
  double largest_ = 0;
  double smallest_ = 0;
};

}  // namespace

double cancellation_roundoff(const Numerics& numerics, bool has_f64) {
  return std::max(format_of(numerics.compute_dtype(has_f64)).unit_roundoff(),
                  format_of(numerics.accumulate_dtype(has_f64)).unit_roundoff());
}

void admit_cancellation(Formula& formula) {
  if (formula.is_checked || !formula.computes() || !is_float(formula.result_dtype)) return;
  Magnitudes magnitudes(formula);
  for (Formula::Output& output : formula.outputs) {
    if (formula.nodes[output.node].type == NumberType::real)
      output.node = magnitudes.around(output.node).node();
  }
}

}  // namespace opfuzz
