#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>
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

Value is_masked(const Value& scores) { return select(scores > -HUGE_VAL, 0, scores < 0); }

/// A kernel that skips what is masked does not multiply its infinities and NaNs by zero.
Value skippable_where(const Value& is_left_out, const Value& x) {
  return select(select(abs(x) < HUGE_VAL, 0, is_left_out), any_of(0.0, x), x);
}

bool has_narrow_steps(const Numerics& numerics) {
  return numerics.stored_intermediates || numerics.matmul_inputs != MatmulInputs::exact;
}

/// The gradient of keys or values: `product(by_score, by_query)` over the stacked queries of
/// `heads`.
Value over_queries(const Value& by_score, const Value& by_query, int64_t heads,
                   const auto& product) {
  const int64_t shared = by_score.shape(1);
  if (heads <= shared || !has_narrow_steps(by_score.numerics()))
    return product(move_axis(by_score, 2, 3), by_query);
  // FlashAttention stores a gradient for each query head, and then sums those that share their
  // keys.
  const int64_t repeats = heads / shared;
  const auto apart = [&](const Value& x) {
    return reshape(x, x.shape().with(1, heads).with(2, x.shape(2) / repeats));
  };
  const Value each = product(move_axis(apart(by_score), 2, 3), apart(by_query));
  const Shape shape = each.shape().with(1, shared);
  const Value grouped = reshape(stored_as(each.result_dtype(), each),
                                {shape[0], shared, repeats, shape[2] * shape[3]});
  return reshape(sum(grouped, {2}), shape);
}

/// The scores' gradient times one of their operands, which a kernel skips where it is masked.
Value scaled_product(const Value& g, const Value& operand, double scale) {
  const Value columns = move_axis(may_be_skipped(operand), 2, 3);
  const Value scaled_last = scale * intermediate(contract(g, columns));
  if (!has_narrow_steps(g.numerics())) return scaled_last;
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
    const auto product = [=](const Value& a, const Value& b) {
      return scaled_product(a, b, scale);
    };
    return std::vector{product(g, k), over_queries(g, rows, q.shape(1), product)};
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
  const Value has_no_key = is_masked(parts.peak);
  const Value y = select(has_no_key, of_no_key, unless_overflow(weighted, unweighted));
  const auto probabilities = [=] {
    const Value kept = skippable_where(is_masked(stack), parts.recomputed(stack));
    // Their forms are all stated, so `abs` closes them as one factor of the backward pass.
    return abs(masked_rows == MaskedRows::zero ? select(has_no_key, 0.0, kept) : kept);
  };
  with_gradient(y, {stack, v}, [=](const Value& g, const Value& stored) {
    const Value p = probabilities();
    const Value is_left_out = is_masked(stack);
    const Value by_weight = skippable_where(is_left_out, intermediate(contract(g, values)));
    // FlashAttention gets the same sum from the saved result.
    const Value saved = masked_rows == MaskedRows::zero ? stored : select(has_no_key, 0.0, stored);
    const Value level = any_of(sum(p * by_weight, {3}), sum(g * saved, {3}));
    const Value gain = skippable_where(is_left_out, by_weight - level);
    const auto product = [](const Value& a, const Value& b) {
      return contract(a, move_axis(may_be_skipped(b), 2, 3));
    };
    return std::vector{p * gain, over_queries(p, g, scores.shape(1), product)};
  });

  // The allowances are for kernels that work in base 2, and convert at the end.
  const Value plain =
      allow(parts.peak, {.roundings = 3}) + allow(log(parts.total), {.roundings = 3});
  // Beside +inf the formula gives NaN, and the limit is +inf.
  const Value lse = select(has_no_key, -HUGE_VAL,
                           any_of(plain, select(parts.peak < HUGE_VAL, plain, parts.peak)));
  with_gradient(lse, {stack}, [=](const Value& g, const Value&) {
    return std::vector{probabilities() * skippable_where(has_no_key, g)};
  });
  const Shape rows = scores.shape().range(0, 3);
  return {reshape(with_scale(y, scale_of(weighted)), rows + Shape{v.shape(3)}),
          reshape(with_scale(lse, maximum(abs(parts.peak), 1)), rows)};
}

}  // namespace opfuzz
