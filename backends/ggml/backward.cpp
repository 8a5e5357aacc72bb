// Each of these operators takes the incoming gradient first, as ggml's own autograd calls them. Its
// header says otherwise of ggml_silu_back and ggml_rms_norm_back.

#include "backward.h"

#include <algorithm>

#include "graph.h"
#include "scratch.h"

namespace backend {
namespace {

ggml_tensor* incoming(const Graph& g) { return g.view(g.call.inputs.back()); }

ggml_tensor* silu(const Graph& g) { return ggml_silu_back(g, incoming(g), g.input()); }

void swiglu(const Call& call) {
  const Graph gate(call);
  gate.compute(ggml_silu_back(gate, ggml_mul(gate, incoming(gate), gate.input(1)), gate.input()),
               call.outputs[0]);
  const Graph up(call);
  up.compute(ggml_mul(up, ggml_silu(up, up.input()), incoming(up)), call.outputs[1]);
}

ggml_tensor* softmax(const Graph& g) {
  return ggml_soft_max_ext_back(g, incoming(g), g.input(1), 1, 0);
}

ggml_tensor* rms_norm(const Graph& g) {
  return ggml_rms_norm_back(g, ggml_mul(g, incoming(g), g.input(1)), g.input(), real(g, "epsilon"));
}

ggml_tensor* rope(const Graph& g) { return rotated(g, incoming(g), ggml_rope_ext_back); }

ggml_tensor* tile(const Graph& g) { return ggml_repeat_back(g, incoming(g), g.input()); }

/// ggml's indices are i32, and never count from the end.
void gather(const Call& call) {
  const Operand& picks = call.inputs[1];
  Scratch<int32_t> rows(call, DType::i32, picks.shape);
  std::ranges::transform(elements<int64_t>(picks), rows.values.begin(), [&](int64_t pick) {
    return static_cast<int32_t>(pick < 0 ? pick + call.inputs[0].shape[0] : pick);
  });
  const Graph g(call);
  g.compute(ggml_get_rows_back(g, incoming(g), g.view(rows.operand), g.input()), call.outputs[0]);
}

/// ggml takes each row's target as a distribution.
void cross_entropy(const Call& call) {
  const int64_t classes = call.inputs[0].shape[1];
  const double share = call.real("label_smoothing");
  const double each = share / static_cast<double>(classes);
  Scratch<float> labels(call, DType::f32, call.inputs[0].shape);
  std::ranges::fill(labels.values, static_cast<float>(each));
  int64_t row = 0;
  for (const int64_t target : elements<int64_t>(call.inputs[1])) {
    decline_unless(target != call.integer("ignore_index"), "ggml ignores no row");
    labels.values[row++ * classes + target] = static_cast<float>(1 - share + each);
  }
  const Graph g(call);
  g.compute(ggml_cross_entropy_loss_back(g, incoming(g), g.input(), g.view(labels.operand)),
            call.outputs[0]);
}

}  // namespace

std::vector<Kernel> backward_kernels() {
  return {
      kernel("silu_backward", "f32 f16", "", silu, "dense"),
      staged_kernel("swiglu_backward", "f32", "", swiglu, "dense"),
      kernel("softmax_backward", "f32", "attributes.axis = [-1]", softmax, "dense"),
      kernel("rms_norm_backward", "f32", "attributes.axis = [-1]\ninputs.scale.gradient = false",
             rms_norm, "dense"),
      // The bugs of odd widths and of strides are left to the forward kernel, which has the same
      // code.
      kernel("rope_at_backward", "f32 f16", "dims.width.multiple_of = 2", rope, "dense"),
      kernel("tile_backward", "f32", "attributes.repeats.min = 1", tile),
      staged_kernel("gather_backward", "f32", R"(attributes.axis = [0]
inputs = { x.rank = 2, indices.rank = 1 })",
                    gather, "dense"),
      staged_kernel("cross_entropy_backward", "f32", R"(attributes.reduction = ["mean"]
inputs = { x.rank = 2, weight.present = false })",
                    cross_entropy, "dense"),
  };
}

}  // namespace backend
