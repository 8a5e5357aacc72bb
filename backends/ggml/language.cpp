#include "language.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph.h"
#include "numerics.h"
#include "scratch.h"

namespace backend {
namespace {

using opfuzz::Shape;

ggml_tensor* transposed(const Graph& g, ggml_tensor* x) {
  return ggml_cont(g, ggml_transpose(g, x));
}

ggml_tensor* silu_and_mul(const Graph& g) { return ggml_swiglu(g, g.input()); }
ggml_tensor* exact_gelu_and_mul(const Graph& g) { return ggml_geglu_erf(g, g.input()); }
ggml_tensor* tanh_gelu_and_mul(const Graph& g) { return ggml_geglu(g, g.input()); }

/// ggml's indices are i32.
void compute_indices(const Graph& g, ggml_tensor* indices, const Operand& output) {
  const Scratch<int32_t> narrow(g.call, DType::i32, output.shape);
  g.compute(indices, narrow.operand);
  std::ranges::copy(narrow.values, elements<int64_t>(output).begin());
}

void argsort(const Call& call) {
  const Graph g(call);
  const auto order = call.integer("descending") != 0 ? GGML_SORT_ORDER_DESC : GGML_SORT_ORDER_ASC;
  compute_indices(g, ggml_argsort(g, g.input(), order), call.outputs[0]);
}

/// ggml gives only the indices.
void topk(const Call& call) {
  const Graph g(call);
  const auto k = static_cast<int>(call.integer("k"));
  compute_indices(g,
                  call.integer("sorted") != 0 ? ggml_cont(g, ggml_argsort_top_k(g, g.input(), k))
                                              : ggml_top_k(g, g.input(), k),
                  call.outputs[1]);
  const int64_t length = call.inputs[0].shape[-1];
  const std::span indices = elements<int64_t>(call.outputs[1]);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    elements<float>(call.outputs[0])[i] = elements<float>(
        call.inputs[0])[i / k * length + std::clamp<int64_t>(indices[i], 0, length - 1)];
  }
}

/// The lengths, the corner and the window all become a mask.
void paged_attention(const Call& call) {
  const Graph g(call);
  const Shape& q = call.inputs[0].shape;
  const int64_t keys = call.inputs[3].shape[1] * call.inputs[1].shape[1];
  const int64_t left = call.ints("window")[0];
  const int64_t right = call.text("causal") == "none" ? call.ints("window")[1] : 0;
  Scratch<ggml_fp16_t> mask(call, DType::f16, {q[0], 1, q[1], keys});
  auto place = mask.values.begin();
  for (const opfuzz::Index& at : opfuzz::indices({q[0], q[1], keys})) {
    const int64_t length = elements<int32_t>(call.inputs[4])[at[0]];
    const int64_t ahead = at[2] - (at[1] + length - q[1]);
    const bool is_seen =
        at[2] < length && (left < 0 || -ahead <= left) && (right < 0 || ahead <= right);
    *place++ = ggml_fp32_to_fp16(is_seen ? 0 : -INFINITY);
  }
  ggml_tensor* table = ggml_reshape_1d(g, g.input(3), call.inputs[3].size());
  const auto gathered = [&](size_t input) {
    const Shape& cache = call.inputs[input].shape;
    ggml_tensor* pages = ggml_reshape_2d(g, g.input(input), cache.range(1, 4).product(), cache[0]);
    ggml_tensor* listed =
        ggml_reshape_4d(g, ggml_get_rows(g, pages, table), cache[3], cache[2], keys, q[0]);
    return ggml_permute(g, listed, 0, 2, 1, 3);
  };
  g.compute(ggml_flash_attn_ext(g, ggml_permute(g, g.input(), 0, 2, 1, 3), gathered(1), gathered(2),
                                g.view(mask.operand), real(g, "scale"), 0, real(g, "softcap")),
            call.outputs[0]);
}

/// ggml takes each row's expert, and weights with the summed axis innermost.
void grouped_matmul(const Call& call) {
  const Graph g(call);
  const Shape& x = call.inputs[0].shape;
  const std::span ends = elements<int32_t>(call.inputs[2]);
  Scratch<int32_t> experts(call, DType::i32, {x[0], 1});
  for (int32_t row = 0; row < x[0]; ++row)
    experts.values[row] = static_cast<int32_t>(std::ranges::upper_bound(ends, row) - ends.begin());
  g.compute(ggml_mul_mat_id(g, transposed(g, g.input(1)),
                            ggml_reshape_3d(g, g.input(), x[1], 1, x[0]), g.view(experts.operand)),
            call.outputs[0]);
}

/// The result has its channels inside its steps.
ggml_tensor* causal_conv1d(const Graph& g) {
  ggml_tensor* y = ggml_ssm_conv(g, ggml_concat(g, g.input(3), g.input(), 0), g.input(1));
  if (g.call.inputs[2].present) y = ggml_add(g, y, g.input(2));
  return transposed(g, g.call.text("activation") == "silu" ? ggml_silu(g, y) : y);
}

/// Each channel is a head of width 1. The result holds y, and then the last state.
void selective_scan(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  Scratch<int32_t> sequences(call, DType::i32, {x[0]});
  std::iota(sequences.values.begin(), sequences.values.end(), 0);
  const Scratch<float> both(call, DType::f32, {x.product() + call.outputs[1].size()});
  const Graph g(call);
  const auto by_step = [&](size_t input) {
    return ggml_cont(g, ggml_permute(g, g.input(input), 2, 0, 1, 3));
  };
  ggml_tensor* state = ggml_reshape_4d(g, g.input(8), call.inputs[2].shape[1], 1, x[1], x[0]);
  ggml_tensor* steps = ggml_reshape_4d(g, transposed(g, g.input()), 1, x[1], x[2], x[0]);
  g.compute(ggml_ssm_scan(g, state, steps, transposed(g, g.input(1)), g.input(2), by_step(3),
                          by_step(4), g.view(sequences.operand)),
            both.operand);
  auto from = both.values.begin();
  for (const opfuzz::Index& at : opfuzz::indices({x[0], x[2], x[1]}))
    elements<float>(call.outputs[0])[(at[0] * x[1] + at[2]) * x[2] + at[1]] = *from++;
  std::copy(from, both.values.end(), elements<float>(call.outputs[1]).begin());
}

}  // namespace

std::vector<Kernel> language_kernels() {
  // Sorting compares with < and >, which give NaN no place.
  const std::string ordered = "values = [-inf, inf]\n";
  return {
      kernel("silu_and_mul", "f32 f16", "", silu_and_mul),
      kernel("erf.gelu_and_mul", "f32 f16", "attributes.approximate = ['none']",
             exact_gelu_and_mul),
      kernel("tanh.gelu_and_mul", "f32 f16",
             std::string("attributes.approximate = ['tanh']") + kGeluTableNumerics,
             tanh_gelu_and_mul),
      staged_kernel("argsort", "f32", ordered + "attributes.stable = [false]", argsort, "dense"),
      staged_kernel("topk", "f32", ordered + "attributes.largest = [true]", topk, "dense"),
      // A masked value may still be multiplied by 0, and infinite scores are left to attention.
      staged_kernel("paged_attention", "f32",
                    "values = [-1e15, 1e15]\ninputs.slopes.present = false", paged_attention,
                    "dense"),
      staged_kernel("grouped_matmul", "f32", "", grouped_matmul, "dense"),
      kernel("causal_conv1d", "f32", "inputs.initial_state.present = true", causal_conv1d, "dense"),
      staged_kernel("selective_scan", "f32", R"(attributes.delta_softplus = [true]
inputs = { d.present = false, z.present = false, delta_bias.present = false, initial_state.present = true })",
                    selective_scan, "dense"),
  };
}

}  // namespace backend
