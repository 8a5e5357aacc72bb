#include <opfuzz/model/layout.h>
#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

constexpr double kInfinity = HUGE_VAL;

AttributeSpec score_scale() {
  AttributeSpec spec = attribute::real({1, 0.125F, 0.5F}, 0.01F, 1);
  spec.draw = [any = spec.draw](Choices& choices, const Call& call, Attribute& value) {
    any(choices, call, value);
    const auto depth = static_cast<float>(call.inputs[0].shape[3]);
    if (depth > 32 || choices.percent(60)) value.real = 1 / std::sqrt(depth);
  };
  return spec;
}

/// How many keys of each batch are in use.
std::vector<int64_t> lengths_in_use(const Value& key_lengths, int64_t batch, int64_t keys) {
  std::vector<int64_t> lengths(batch, keys);
  for (int64_t i = 0; key_lengths.has_values() && i < batch; ++i) {
    lengths[i] = static_cast<int64_t>(key_lengths.operand().values.bits(i));
    require(lengths[i] >= 0 && lengths[i] <= keys, "a key length is out of range");
  }
  return lengths;
}

/// Some kernels replace a masked score, and others add -inf to it, which can give NaN.
Value masked(const Value& scores, const Value& visible) {
  return any_of(select(visible, scores, -kInfinity), select(visible, scores, scores - kInfinity));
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

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(
    attention,
    "q[batch, kv_heads*repeats, queries, depth], k[batch, kv_heads, keys, depth], "
    "v[batch, kv_heads, keys, width], mask[~batch, ~kv_heads*repeats, ~queries, ~keys]?: bool, "
    "bias[~batch, ~kv_heads*repeats, ~queries, ~keys]?, key_lengths[batch]?: i64 "
    "-> y[batch, kv_heads*repeats, queries, width]",
    (Real, scale, score_scale()), (Text, causal, text({"none", "top_left", "bottom_right"})),
    (Text, masked_rows, text({"nan", "zero"}))) {
  op.summary =
      "softmax(scale * q k^T + bias) v, over the keys that mask, causal and key_lengths leave";
  op.dimension("kv_heads").min = op.dimension("repeats").min = op.dimension("depth").min = 1;
  op.dimension("repeats").max = 8;
  op.formula([](const Value& q, const Value& k, const Value& v, const Value& mask,
                const Value& bias, const Value& key_lengths, const auto& attrs) {
    Formula& formula = q.formula();
    const int64_t batch = q.shape(0);
    const int64_t queries = q.shape(2);
    const int64_t keys = k.shape(2);
    const std::vector<int64_t> lengths = lengths_in_use(key_lengths, batch, keys);
    const auto in_use = [&](const Shape& shape) {
      return tabulate(formula, DType::boolean, shape,
                      [&](int64_t at) { return at % keys < lengths[at / keys]; });
    };
    // The query heads that share a key head are stacked as further queries.
    const Shape stacked{batch, k.shape(1), q.shape(1) / k.shape(1) * queries};
    const Value rows = reshape(q, stacked + Shape{q.shape(3)});
    // The allowance is for scaling both operands by the root, and for folding in log2(e).
    Value scores = any_of(attrs.scale * intermediate(contract(rows, k)),
                          contract(intermediate(allow(attrs.scale * rows, {.roundings = 4})), k));
    scores = reshape(intermediate(scores), {batch, q.shape(1), queries, keys});
    if (bias.present()) scores = intermediate(scores + allow(bias, {.roundings = 2}));
    if (mask.present()) scores = masked(scores, mask);
    if (attrs.causal != "none") {
      const bool from_end = attrs.causal == "bottom_right";
      scores = masked(
          scores, tabulate(formula, DType::boolean, {batch, 1, queries, keys}, [&](int64_t at) {
            const int64_t row = at / keys;
            return at % keys <= row % queries + (from_end ? lengths[row / queries] - queries : 0);
          }));
    }
    Value values = may_be_skipped(v);
    if (key_lengths.present()) {
      scores = select(in_use({batch, 1, 1, keys}), scores, -kInfinity);
      values = select(in_use({batch, 1, keys, 1}), values, 0);
    }
    const SoftmaxParts parts(reshape(scores, stacked + Shape{keys}), {3});
    const Value weighted = weighted_values(parts, move_axis(values, 2, 3));
    // Until a larger score comes, any key may weigh 1, so the plain sum of the values can overflow.
    const Value unweighted = sum(abs(values), {2});
    // A kernel may give a row with no key weights of zero, and still multiply the values by them.
    const Value of_no_key = attrs.masked_rows == "zero" ? any_of(0, 0 * unweighted) : NAN;
    const Value has_no_key = select(parts.peak > -kInfinity, 0, parts.peak < 0);
    const Value y = select(has_no_key, of_no_key, unless_overflow(weighted, unweighted));
    return reshape(with_scale(y, scale_of(weighted)), {batch, q.shape(1), queries, v.shape(3)});
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Elements& lengths = call.inputs[5].values;
    const int64_t keys = call.inputs[1].shape[2];
    for (int64_t batch = 0; batch < lengths.size(); ++batch) {
      const int64_t length = choices.percent(25)
                                 ? keys
                                 : choices.between(choices.percent(5) ? 0 : (keys + 3) / 4, keys);
      lengths.set_bits(batch, length);
      // The unused end of a cache holds whatever was there before.
      for (Operand* cache : {&call.inputs[1], &call.inputs[2]}) {
        const int64_t row = cache->shape[3];
        const int64_t per_batch = cache->size() / lengths.size();
        const uint64_t nan = encode(cache->dtype, NAN);
        for (int64_t i = 0; i < per_batch && !has_repeats(cache->shape, cache->strides); ++i) {
          if (i / row % keys >= length) cache->values.set_bits(batch * per_batch + i, nan);
        }
      }
    }
  };
}
