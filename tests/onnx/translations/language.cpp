#include <fmt/format.h>

#include <cmath>

#include "../translation.h"

namespace opfuzz::test {
namespace {

Operand tabulated(DType dtype, const Shape& shape,
                  const std::function<long double(const Index&)>& rule) {
  Elements values(dtype, shape.product());
  for (int64_t i = 0; i < values.size(); ++i) values.set(i, rule(unravel(i, shape)));
  return dense_operand(shape, std::move(values));
}

long double at(const Operand& x, const Index& index) {
  return x.values.value(offset_of(index, x.strides));
}

void reshape(Operand& x, const Shape& shape) { x = dense_operand(shape, x.values); }

/// Between [batch, places, heads, width] and [batch, heads, places, width].
void swap_heads(Operand& x) {
  const Dims order{0, 2, 1, 3};
  const Shape shape = x.shape.permuted(order);
  x = dense_operand(shape, x.values.gathered(0, shape, x.strides.permuted(order)));
}

void split_heads(Operand& x, int64_t heads) {
  reshape(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads});
  swap_heads(x);
}

/// Puts the past before the new keys or values.
Operand after(const Operand& past, const Operand& x) {
  const int64_t count = past.shape[2];
  return tabulated(x.dtype, x.shape.with(2, count + x.shape[2]), [&](const Index& i) {
    return i[2] < count ? at(past, i) : at(x, i.with(2, i[2] - count));
  });
}

/// Of the operators with a soft cap, this one has no further output. Each sequence is one page.
void as_paged(NodeCase& node) {
  node.op = "paged_attention";
  node.attributes["window"] = "[-1, -1]";
  const Shape k = node.inputs[1].shape;
  node.inputs.resize(3);
  for (Operand& input : node.inputs) swap_heads(input);
  swap_heads(node.outputs[0]);
  node.inputs.push_back(tabulated(DType::i32, {k[0], 1}, [](const Index& i) { return i[0]; }));
  node.inputs.push_back(tabulated(DType::i32, {k[0]}, [&](const Index&) { return k[2]; }));
  node.inputs.push_back({.present = false});
}

void attention(NodeCase& node) {
  const Operand absent{.present = false};
  node.inputs.resize(7, absent);
  const auto [mask, past_k, past_v, lengths] =
      std::array{node.inputs[3], node.inputs[4], node.inputs[5], node.inputs[6]};
  Operand& q = node.inputs[0];
  Operand& k = node.inputs[1];
  Operand& v = node.inputs[2];
  const int64_t heads = std::stoll(take_attribute(node, "q_num_heads", "0"));
  const int64_t kv_heads = std::stoll(take_attribute(node, "kv_num_heads", "0"));
  if (q.shape.rank() == 3) {
    for (Operand* x : {&q, node.outputs.data()}) split_heads(*x, heads);
    for (Operand* x : {&k, &v}) split_heads(*x, kv_heads);
  }
  if (past_k.present) {
    k = after(past_k, k);
    v = after(past_v, v);
  }
  // The reference works in the tensors' type.
  node.numerics.compute = q.dtype;
  node.attributes.erase("qk_matmul_output_mode");
  node.attributes.emplace("scale", fmt::format("{}", 1 / std::sqrt(q.shape[3])));
  const bool is_causal = take_attribute(node, "is_causal", "0") != "0";
  node.attributes["causal"] = is_causal && !past_k.present ? "'top_left'" : "'none'";
  if (node.attributes.contains("softcap")) {
    if (mask.present) throw Error("no operator has both a soft cap and a mask");
    return as_paged(node);
  }

  node.attributes["masked_rows"] = "'nan'";
  const int64_t keys = k.shape[2];
  Operand visible = mask.present && !is_float(mask.dtype) ? mask : absent;
  if (is_causal && past_k.present) {
    // The diagonal starts after the past, which is neither corner.
    visible = tabulated(DType::boolean, {q.shape[2], keys},
                        [&](const Index& i) { return i[1] <= i[0] + past_k.shape[2]; });
  }
  Operand bias = absent;
  if (mask.present && is_float(mask.dtype)) {
    bias = tabulated(mask.dtype, mask.shape.with(-1, keys), [&](const Index& i) {
      return i[-1] < mask.shape[-1] ? at(mask, i) : -HUGE_VALL;
    });
  }
  node.inputs.resize(3);
  node.inputs.insert(node.inputs.end(), {visible, bias, lengths});
}

/// Each row of the cache is a page.
void tensor_scatter(NodeCase& node) {
  require_plain(node, "axis", "-2");
  const bool wraps = take_attribute(node, "mode", "'linear'") == "'circular'";
  const Shape cache = node.inputs[0].shape;
  const int64_t pages = cache.range(0, cache.rank() - 2).product();
  const int64_t count = node.inputs[1].shape[-2];
  const Operand starts = node.inputs.at(2);
  node.inputs[2] = tabulated(DType::i64, {pages * count}, [&](const Index& i) {
    const int64_t page = i[0] / count;
    const auto place = static_cast<int64_t>(at(starts, {page / (pages / cache[0])})) + i[0] % count;
    return page * cache[-2] + (wraps ? place % cache[-2] : place);
  });
  for (Operand* x : {node.inputs.data(), node.outputs.data()})
    reshape(*x, {pages, cache[-2], 1, cache[-1]});
  reshape(node.inputs[1], {pages * count, 1, cache[-1]});
}

void causal_conv(NodeCase& node) {
  reshape(node.inputs[1], node.inputs[1].shape.without(1));
  if (node.attributes["activation"] == "'swish'") node.attributes["activation"] = "'silu'";
  node.numerics.stored_intermediates = true;
}

void top_k(NodeCase& node) {
  const int rank = node.inputs[0].shape.rank();
  if (normalize_axis(std::stoll(take_attribute(node, "axis", "-1")), rank) != rank - 1)
    throw Error("topk takes only the last axis");
  node.attributes["k"] = std::to_string(dims_in(node.attributes["k"])[0]);
}

const bool kAdded = add_translations({
    {"Attention", {.edit = attention}},
    {"CausalConvWithState",
     {.op = "causal_conv1d", .defaults = {{"activation", "'none'"}}, .edit = causal_conv}},
    {"NegativeLogLikelihoodLoss",
     {.op = "nll_loss", .defaults = {{"reduction", "'mean'"}, {"ignore_index", "-100"}}}},
    {"SoftmaxCrossEntropyLoss",
     {.op = "cross_entropy",
      .defaults = {{"reduction", "'mean'"}, {"ignore_index", "-100"}, {"label_smoothing", "0"}}}},
    {"TensorScatter", {.op = "write_cache", .edit = tensor_scatter}},
    {"TopK", {.inputs = {"k"}, .defaults = {{"largest", "1"}, {"sorted", "1"}}, .edit = top_k}},
});

}  // namespace
}  // namespace opfuzz::test
