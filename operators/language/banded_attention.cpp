#include "operators/language/banded_attention.h"

#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// `otherwise` past each sequence's length along an axis.
Value cut_to(const Integers& lengths, const Value& x, int axis, double otherwise) {
  const int64_t most = x.shape(axis);
  if (std::ranges::count(lengths, most) == std::ssize(lengths)) return x;
  const Value in_use =
      tabulate(x.formula(), DType::boolean, Shape{x.shape(0), 1, 1, 1}.with(axis, most),
               [&](int64_t at) { return at % most < lengths[at / most]; });
  return select(in_use, x, otherwise);
}

int64_t is_visible(const Band& band, int64_t ahead) {
  const int64_t left = band.window[0];
  const int64_t right = band.causal == "none" ? band.window[1] : 0;
  return (left < 0 || -ahead <= left) && (right < 0 || ahead <= right) ? 1 : 0;
}

Value with_alibi(const Value& scores, const Value& slopes, const Band& band) {
  // The allowance is for dividing the slope by the scale, and for folding in log2(e).
  const Value slope =
      allow(reshape(slopes, {slopes.rank() == 2 ? slopes.shape(0) : 1, scores.shape(1), 1, 1}),
            {.roundings = 3});
  const Value distance =
      band.table(scores, DType::i32, [](const Band&, int64_t ahead) { return std::abs(ahead); });
  const Value plain = scores - intermediate(slope * distance);
  if (band.causal == "none") return intermediate(plain);
  // A causal kernel may add slope * key, which differs by one amount along the whole row.
  const Value shift = abs(slope) * scores.shape(3);
  return intermediate(any_of(plain, allow(plain + shift, {.roundings = 4}) - shift));
}

}  // namespace

AttributeSpec score_scale() {
  AttributeSpec spec = attribute::real({1, 0.125F, 0.5F}, 0.01F, 1);
  spec.draw = [any = spec.draw](Choices& choices, const Call& call, Attribute& value) {
    any(choices, call, value);
    const auto depth = static_cast<float>(call.inputs[0].shape[-1]);
    if (depth > 32 || choices.percent(60)) value.real = 1 / std::sqrt(depth);
  };
  return spec;
}

AttributeSpec causal_corner() { return attribute::text({"none", "top_left", "bottom_right"}); }
AttributeSpec soft_cap() { return attribute::real({0, 0, 0, 0, 1, 30, 50}, 0.5F, 8); }

AttributeSpec window_reach() {
  return attribute::list(2, -1, [](Choices& choices, const Call&, int side) -> int64_t {
    if (choices.percent(side == 0 ? 50 : 70)) return -1;
    return choices.log_between(1, choices.pick({4, 32, 512})) - 1;
  });
}

void limit_heads(OperatorDraft& op) {
  op.dimension("kv_heads").min = op.dimension("repeats").min = op.dimension("depth").min = 1;
  op.dimension("repeats").max = 8;
}

void limit_scores(Binding& binding, int64_t keys) {
  const int64_t largest =
      std::max(binding.input_shape(0).product(), binding.input_shape(1).product());
  const int64_t per_query = binding.extent_of("kv_heads") * binding.extent_of("repeats") * keys;
  const int64_t most = std::max<int64_t>(16 * largest, 1 << 13) / std::max<int64_t>(per_query, 1);
  int64_t& queries = binding.extent_of("queries");
  queries = std::min(queries, std::max<int64_t>(most, 1));
}

Value Band::table(const Value& scores, DType dtype, int64_t (*rule)(const Band&, int64_t)) const {
  const Shape shape = scores.shape().with(1, 1);
  const bool from_end = causal != "top_left";
  return tabulate(scores.formula(), dtype, shape, [&](int64_t at) {
    const int64_t row = at / shape[3];
    const int64_t sequence = row / shape[2];
    const int64_t diagonal = row % shape[2] + (from_end ? keys[sequence] - queries[sequence] : 0);
    return rule(*this, at % shape[3] - diagonal);
  });
}

Value Band::masked(const Value& scores) const {
  const bool sees_all = causal == "none" && window[0] < 0 && window[1] < 0;
  const Value seen =
      sees_all ? scores : masked_scores(scores, table(scores, DType::boolean, is_visible));
  return cut_to(queries, cut_to(keys, seen, 3, -HUGE_VAL), 2, -HUGE_VAL);
}

Value Band::used(const Value& cache) const { return cut_to(keys, cache, 2, 0); }

Attended banded_attention(const Value& q, const Value& k, const Value& v, const Value& slopes,
                          const Band& band, double scale, double softcap) {
  require(softcap >= 0, "softcap must not be negative");
  Value scores = attention_scores(q, band.used(k), scale);
  if (softcap > 0) {
    // The allowances are for folding the cap into the scale, and log2(e) into the cap.
    const Value share = intermediate(tanh(intermediate(allow(scores / softcap, {.roundings = 1}))));
    scores = intermediate(allow(softcap * share, {.roundings = 2}));
  }
  if (slopes.present()) scores = with_alibi(scores, slopes, band);
  const Attended all = attend(band.masked(scores), band.used(v), MaskedRows::zero);
  const Value has_key = reshape(all.lse, scores.shape().with(3, 1)) > -HUGE_VAL;
  // A kernel that tells an empty row by its positions gives NaN where the scores themselves are
  // -inf.
  const Value is_clear = select(has_key, 1, min(scores, {3}) > -HUGE_VAL);
  const auto or_nan = [](const Value& x, const Value& is_sure) {
    return with_derivative(with_scale(any_of(x, select(is_sure, x, NAN)), scale_of(x)), x,
                           [=] { return any_of(1.0, select(is_sure, 1.0, NAN)); });
  };
  const Value lse = or_nan(all.lse, reshape(is_clear, all.lse.shape()));
  return {or_nan(all.y, is_clear),
          q.numerics().follows(kPositiveEmptyLse)
              ? with_scale(select(lse > -HUGE_VAL, lse, -lse), scale_of(lse))
              : lse};
}

}  // namespace opfuzz
