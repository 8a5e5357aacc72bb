#include "model/gradients/rearrangement.h"

#include <algorithm>
#include <cmath>

#include "model/gradients/derivatives.h"

namespace opfuzz::gradients {
namespace {

/// The nodes of a backward pass, as a polynomial.
class Polynomial {
 public:
  /// What stands for each factor, and how terms are joined.
  enum Measure : uint8_t {
    magnitude,  ///< A
    reach,      ///< M
    scale,      ///< The largest term.
    inexact,    ///< A, of terms whose sums are never exact.
  };
  struct Size {
    int steps = 0;            ///< d
    int64_t terms = 1;        ///< Of the sums that give this node, with no product between them.
    int64_t merged = 0;       ///< The most terms of any sum of sums so far.
    bool is_rounded = false;  ///< Whatever the values are, as a logarithm is.
    /// Some sum that may be exact is scaled afterwards, where a kernel may scale its terms.
    bool scales_exact_sum = false;
    bool has_difference = false;  ///< Its terms may cancel.
    bool is_exact_sum = false;    ///< It may be one, and has not been broadcast since.
  };

  Polynomial(Formula& formula, int first_step)
      : formula_(formula), first_(first_step), sizes_(formula.nodes.size()) {
    for (std::vector<int>& known : known_) known.resize(sizes_.size(), -1);
    for (int id = 0; id < std::ssize(sizes_); ++id) {
      const Node& node = formula.nodes[id];
      const bool hands_on = traits_of(node.step).hands_on != 0 || node.step == Step::stored_as;
      has_product_.push_back(
          node.step == Step::multiply || node.step == Step::product ||
          (hands_on && !is_condition(node.step, 0) && has_product_[node.operands[0]]));
      if (!is_factor(id)) sizes_[id] = size_of(node);
      follow_exactness(node, is_factor(id), sizes_[id]);
    }
  }

  const Size& size(int id) const { return sizes_[id]; }

  Value of(Measure measure, int id) {
    int& known = known_[measure][id];
    if (known < 0) known = (is_factor(id) ? of_factor(measure, id) : of_step(measure, id)).node();
    return value(known);
  }

 private:
  Value value(int id) const { return {formula_, id, formula_.nodes[id].shape}; }

  bool is_factor(int id) const {
    const Node& node = formula_.nodes[id];
    const StepTraits& traits = traits_of(node.step);
    if (node.type == NumberType::integer) return true;
    // A kernel may take a product of the forward pass apart too, but none of its sums.
    if (node.step == Step::multiply || node.step == Step::product || node.step == Step::negate ||
        traits.access == Access::movement || traits.effect == Effect::widens)
      return id < first_ && !has_product_[id];
    return id < first_ || !(node.step == Step::add || node.step == Step::subtract ||
                            node.step == Step::select || is_sum(node.step));
  }

  /// Whether an operand is a term or a factor, and not a condition or a witness. The other form of
  /// a constant only says what passes beside a NaN.
  bool counts(const Node& node, size_t slot) const {
    if (traits_of(node.step).effect != Effect::widens) return !is_condition(node.step, slot);
    if (slot == 0 || node.step != Step::any_of) return slot == 0;

    return formula_.nodes[node.operands[0]].step != Step::constant;
  }

  Size size_of(const Node& node) const {
    Size size;
    int64_t added = 0;
    for_each_operand(node, [&](size_t slot, int operand) {
      if (!counts(node, slot)) return;
      const Size& part = sizes_[operand];
      size = {std::max(size.steps, part.steps), std::max(size.terms, part.terms),
              std::max(size.merged, part.merged)};
      added += part.terms;
    });
    if (!rounds(node.step)) return size;
    size.steps += node.step == Step::product ? 2 : 1;
    const bool adds = node.step == Step::add || node.step == Step::subtract;
    const bool has_sums = size.terms > 1 && (adds || node.step == Step::sum);
    if (adds) {
      size.terms = has_sums ? added : 1;
    } else {
      size.terms =
          (has_sums ? size.terms : 1) * (is_sum(node.step) ? std::max<int64_t>(node.length, 1) : 1);
    }
    if (has_sums) size.merged = std::max(size.merged, size.terms);
    return size;
  }

  void follow_exactness(const Node& node, bool is_factor, Size& size) const {
    size.is_rounded =
        (node.step == Step::function || node.step == Step::reciprocal) && !node.keeps_exact;
    bool has_exact_sum = false;
    bool scales = node.step == Step::multiply || node.step == Step::product;
    for_each_operand(node, [&](size_t slot, int operand) {
      if (!counts(node, slot)) return;
      const Node& source = formula_.nodes[operand];
      int exponent = 0;
      scales &=
          source.step != Step::constant || std::fabs(std::frexp(source.number, &exponent)) != 0.5;
      size.is_rounded |= sizes_[operand].is_rounded;
      size.has_difference |= !is_factor && (sizes_[operand].has_difference ||
                                            node.step == Step::add || node.step == Step::subtract);
      size.scales_exact_sum |= !is_factor && sizes_[operand].scales_exact_sum;
      has_exact_sum |= !is_factor && sizes_[operand].is_exact_sum;
    });
    size.scales_exact_sum |= scales && has_exact_sum;
    size.is_exact_sum = is_sum(node.step) ? !is_factor && !size.is_rounded
                                          : has_exact_sum && node.step != Step::broadcast;
  }

  Value of_factor(Measure measure, int id) {
    Node node = formula_.nodes[id];
    if (node.step == Step::constant) {
      node.number = std::fabs(node.number);
      if (measure == reach && node.number != 0) node.number = std::max(node.number, 1.0L);
      return value(formula_.add(node));
    }
    if (measure == magnitude) return abs(value(id));
    if (measure == inexact) return allow(of(magnitude, id), {.roundings = 1});
    const Value size = of(magnitude, id);
    // A NaN gives NaN in any arrangement, and so frees nothing.
    return measure == scale ? size : select(size > 1, size, 1.0);
  }

  Value of_step(Measure measure, int id) {
    const Node given = formula_.nodes[id];
    if (measure == scale && is_sum(given.step) && !sizes_[id].has_difference)
      return largest_term(id);
    const bool widens = traits_of(given.step).effect == Effect::widens;
    if (given.step == Step::negate ||
        (widens && (id < first_ || measure == inexact || !counts(given, 1))))
      return of(measure, given.operands[0]);
    Node node = given;
    for_each_operand(given, [&](size_t slot, int operand) {
      if (counts(given, slot)) node.operands[slot] = of(measure, operand).node();
    });
    if (node.step == Step::add || node.step == Step::subtract)
      node.step = measure == scale ? Step::maximum : Step::add;
    if (node.step == Step::any_of && measure == scale) node.step = Step::maximum;
    // A mean may be divided last.
    if (node.step == Step::mean && measure == reach) node.step = Step::sum;
    const int repeated = formula_.add(node);
    return measure == scale && is_sum(node.step) ? largest_term(repeated) : value(repeated);
  }

  Value largest_term(int sum) {
    const Node& node = formula_.nodes[sum];
    return value(formula_.add({.step = Step::term_summary,
                               .operands = {sum, -1, -1},
                               .size = node.size,
                               .shape = node.shape}));
  }

  Formula& formula_;
  int first_;
  std::vector<Size> sizes_;
  std::vector<bool> has_product_;          ///< It is one, or only hands one on.
  std::array<std::vector<int>, 4> known_;  ///< For each measure and node.
};

/// The worst of the formats in which a kernel may hold a step's result.
struct Precision {
  explicit Precision(const Formula& formula) {
    const Numerics& numerics = *formula.numerics;
    const DType tensors = formula.result_dtype;
    const bool has_f64 = tensors == DType::f64;
    const double directed = numerics.any_rounding ? 2 : 1;
    sum_roundoff = directed * format_of(numerics.accumulate_dtype(has_f64)).unit_roundoff();
    const DType compute = numerics.compute_dtype(has_f64);
    for (const DType dtype : {compute, numerics.stored_intermediates ? tensors : compute}) {
      const Format& format = format_of(dtype);
      roundoff = std::max(roundoff, directed * format.unit_roundoff());
      largest = std::min(largest, format.max);
      least = std::max(least, format.step);
      for (const DType flushed : numerics.flush_subnormals) {
        if (format_of(flushed).contains(format))
          least = std::max(least, format_of(flushed).min_normal);
      }
    }
  }

  double roundoff = 0;
  double sum_roundoff;
  double largest = HUGE_VAL;
  double least = 0;
};

Value rearranged(Polynomial& polynomial, const Value& y, const Precision& precision) {
  const Polynomial::Size& size = polynomial.size(y.node());
  // Kernels add gradients to a zero, which loses the sign of a zero and may flush.
  if (size.steps == 0) return y + 0.0;
  if (size.steps == 1) return y;
  const Value magnitude = polynomial.of(Polynomial::magnitude, y.node());
  const Value reach = polynomial.of(Polynomial::reach, y.node());
  const auto steps = static_cast<double>(size.steps);
  // Only a term with factors well below 1 can underflow, and it has most of its reach in M - A.
  Value underflow = (reach - magnitude) * (1.25 * precision.least);
  if (!y.numerics().any_rounding) underflow = minimum(underflow, 2 * magnitude);
  Value error = (magnitude * precision.roundoff + underflow) * steps;
  if (size.merged > 0) {
    // Even if each of the sums is exact, a running total of all their terms need not be.
    const auto depth = static_cast<double>(y.numerics().sum_order.depth(size.merged));
    error = error + magnitude * (depth * precision.sum_roundoff);
  }
  if (size.scales_exact_sum) {
    // An interval less itself reaches as far as the interval is wide, which is twice its error.
    const Value inexact = polynomial.of(Polynomial::inexact, y.node());
    // NOLINTNEXTLINE(misc-redundant-expression)
    error = error + abs(kept_exact(inexact - inexact)) * 0.5;
  }
  const Value around = any_of(y - error, y + error);
  const Value fits = reach < precision.largest;
  // In a narrow type, even ordinary values can leave little bounded.
  if (precision.roundoff > 0x1p-20) return any_of(y, select(fits, around, unspecified(y)));
  return free_where(select(fits, 0, 1), any_of(y, around));
}

}  // namespace

void admit_rearrangements(Formula& formula, int first_step, std::span<Value> gradients) {
  Polynomial polynomial(formula, first_step);
  const Precision precision(formula);
  for (Value& gradient : gradients) {
    const Value widened = rearranged(polynomial, gradient, precision);
    gradient = with_scale(widened, polynomial.of(Polynomial::scale, gradient.node()));
  }
}

}  // namespace opfuzz::gradients
