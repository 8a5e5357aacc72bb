#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/attention.h>
#include <opfuzz/operators/building_blocks.h>

#include <cmath>

namespace opfuzz {
namespace {

/// The query heads that share a head of `shared` are stacked as further queries.
Value stacked(const Value& x, const Value& shared) {
  const int64_t rows = shared.shape(1) == 0 ? 0 : x.shape(1) / shared.shape(1) * x.shape(2);
  return reshape(x, {x.shape(0), shared.shape(1), rows, x.shape(3)});
}

Value weighted_values(const SoftmaxParts& parts, const Value& values) {
  // A tiled kernel rescales its running sums once per key at most, and divides last.
  const Value terms = allow(parts.weights, {.roundings = 1, .calls = 1}, parts.rescalings);
  const Value normalised_first = contract(intermediate(terms / parts.total), values);
  // One that splits the keys divides each part, and then blends the parts.
  const Value y =
      allow(any_of(normalised_first, contract(terms, values) / parts.total), {.roundings = 2});
  return with_scale(y, scale_of(normalised_first));
}

/// The scores' gradient times one of their operands, which a kernel skips where it is masked.
Value scaled_product(const Value& g, const Value& operand, double scale) {
  const Value columns = move_axis(may_be_skipped(operand), 2, 3);
  const Value scaled_last = scale * intermediate(contract(g, columns));
  const Numerics& numerics = g.numerics();
  if (!numerics.stored_intermediates && numerics.matmul_inputs == MatmulInputs::exact)
    return scaled_last;
  // What is rounded to a narrow type depends on which factor takes the scale.
  return any_of(scaled_last, any_of(contract(intermediate(scale * g), columns),
                                    contract(g, intermediate(scale * columns))));
}

}  // namespace

Value attention_scores(const Value& q, const Value& k, double scale) {
  const Value rows = stacked(q, k);
  // The allowance is for scaling both operands by the root, and for folding in log2(e).
  const Value scores = any_of(scale * intermediate(contract(rows, k)),
                              contract(intermediate(allow(scale * rows, {.roundings = 4})), k));
  with_gradient(scores, {rows, k}, [=](const Value& g, const Value&) {
    return std::vector{scaled_product(g, k, scale),
                       scaled_product(move_axis(g, 2, 3), rows, scale)};
  });
  return reshape(intermediate(scores), q.shape().with(3, k.shape(2)));
}

Value masked_scores(const Value& scores, const Value& visible) {
  return any_of(select(visible, scores, -HUGE_VAL), select(visible, scores, scores - HUGE_VAL));
}

Attended attend(const Value& scores, const Value& v, MaskedRows masked_rows) {
  const Value values = may_be_skipped(v);
  const Value stack = stacked(scores, v);
  const SoftmaxParts parts(stack, {3});
  const Value weighted = weighted_values(parts, move_axis(values, 2, 3));
  // Until a larger score comes, any key may weigh 1, so the plain sum of the values can overflow.
  const Value unweighted = sum(abs(values), {2});
  // A kernel may give a row with no key weights of zero, and still multiply the values by them.
  const Value of_no_key = masked_rows == MaskedRows::zero ? any_of(0, 0 * unweighted) : NAN;
  const Value has_no_key = select(parts.peak > -HUGE_VAL, 0, parts.peak < 0);
  const Value y = select(has_no_key, of_no_key, unless_overflow(weighted, unweighted));
  const auto probabilities = [=] {
    const Value p = parts.recomputed(stack);
    // A kernel that skips a masked key gives it no share of a row that is NaN.
    const Value is_masked = select(stack > -HUGE_VAL, 0, stack < 0);
    const Value kept = select(is_masked, any_of(0.0, p), p);
    // Their forms are all stated, so `abs` closes them as one factor of the backward pass.
    return abs(masked_rows == MaskedRows::zero ? select(has_no_key, 0.0, kept) : kept);
  };
  with_gradient(y, {stack, v}, [=](const Value& g, const Value& stored) {
    const Value p = probabilities();
    const Value by_weight = intermediate(contract(g, values));
    // FlashAttention gets the same sum from the saved result.
    const Value level = any_of(sum(p * by_weight, {3}), sum(g * stored, {3}));
    return std::vector{p * (by_weight - level),
                       contract(move_axis(p, 2, 3), move_axis(may_be_skipped(g), 2, 3))};
  });

  // The allowances are for kernels that work in base 2, and convert at the end.
  const Value plain =
      allow(parts.peak, {.roundings = 3}) + allow(log(parts.total), {.roundings = 3});
  // Beside +inf the formula gives NaN, and the limit is +inf.
  const Value lse = any_of(plain, select(parts.peak < HUGE_VAL, plain, parts.peak));
  with_gradient(lse, {stack},
                [=](const Value& g, const Value&) { return std::vector{probabilities() * g}; });
  const Shape rows = scores.shape().range(0, 3);
  return {
      reshape(with_scale(y, scale_of(weighted)), rows + Shape{v.shape(3)}),
      reshape(with_scale(select(has_no_key, -HUGE_VAL, lse), maximum(abs(parts.peak), 1)), rows)};
}

}  // namespace opfuzz
