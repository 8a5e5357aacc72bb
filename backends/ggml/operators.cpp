#include "backward.h"
#include "blocks.h"
#include "graph.h"
#include "language.h"
#include "numerics.h"

namespace backend {
namespace {

constexpr const char* kFloats = "f32 f16";
constexpr const char* kLastAxis = "attributes.axis = [-1]";
constexpr const char* kRows = "min_rank = 1\nattributes.axes = [[-1]]";

Kernel unary(const char* op, decltype(&ggml_abs) function, const char* dtypes = kFloats,
             const char* declaration = "") {
  return kernel(op, dtypes, declaration, [=](const Graph& g) { return function(g, g.input()); });
}

Kernel binary(const char* op, decltype(&ggml_add) function) {
  return kernel(
      op, kFloats, "", [=](const Graph& g) { return function(g, g.input(0), g.input(1)); }, "any");
}

bool is_tanh(const Graph& g) { return g.call.text("approximate") == "tanh"; }

ggml_tensor* gelu(const Graph& g) { return (is_tanh(g) ? ggml_gelu : ggml_gelu_erf)(g, g.input()); }

ggml_tensor* swiglu(const Graph& g) { return ggml_swiglu_split(g, g.input(0), g.input(1)); }

ggml_tensor* geglu(const Graph& g) {
  return (is_tanh(g) ? ggml_geglu_split : ggml_geglu_erf_split)(g, g.input(0), g.input(1));
}

ggml_tensor* leaky_relu(const Graph& g) {
  ggml_tensor* x = g.input();
  // Only a debug build asserts this.
  decline_unless(ggml_is_contiguous_1(x), "rows are evenly spaced");
  return ggml_leaky_relu(g, x, real(g, "alpha"), false);
}

ggml_tensor* clip(const Graph& g) { return clamped(g, ggml_cont(g, g.input())); }

ggml_tensor* rms_norm(const Graph& g) {
  return ggml_mul(g, ggml_rms_norm(g, g.input(), real(g, "epsilon")), g.input(1));
}

ggml_tensor* layer_norm(const Graph& g) {
  ggml_tensor* scaled = ggml_mul(g, ggml_norm(g, g.input(), real(g, "epsilon")), g.input(1));
  return ggml_add(g, scaled, g.input(2));
}

/// ggml_mul_mat takes both operands with the summed axis innermost.
ggml_tensor* matmul(const Graph& g) {
  return ggml_mul_mat(g, ggml_cont(g, ggml_transpose(g, g.input(1))), g.input(0));
}

ggml_tensor* gemm(const Graph& g) { return ggml_mul_mat(g, g.input(1), g.input(0)); }

ggml_tensor* transpose(const Graph& g) {
  const Dims perm = g.call.ints("perm");
  std::array to{0, 1, 2, 3};
  for (int axis = 0; axis < perm.rank(); ++axis)
    to.at(ggml_axis(g.call, perm[axis])) = ggml_axis(g.call, axis);
  return ggml_cont(g, ggml_permute(g, g.input(), to[0], to[1], to[2], to[3]));
}

ggml_tensor* pad(const Graph& g) {
  const Dims pads = g.call.ints("pads");
  const int rank = pads.rank() / 2;
  const auto before = [&](int axis) {
    return axis < rank ? static_cast<int>(pads[rank - 1 - axis]) : 0;
  };
  const auto after = [&](int axis) { return axis < rank ? static_cast<int>(pads[-1 - axis]) : 0; };
  const bool wraps = g.call.text("mode") == "wrap";
  decline_unless(wraps || std::bit_cast<uint64_t>(g.call.real("value")) == 0, "ggml pads with 0");
  return (wraps ? ggml_pad_ext_circular : ggml_pad_ext)(g, g.input(), before(0), after(0),
                                                        before(1), after(1), before(2), after(2),
                                                        before(3), after(3));
}

ggml_tensor* concat(const Graph& g) {
  decline_unless(g.call.inputs.size() > 1, "ggml joins two tensors at a time");
  ggml_tensor* joined = g.input();
  for (size_t part = 1; part < g.call.inputs.size(); ++part)
    joined = ggml_concat(g, joined, g.input(part), ggml_axis(g.call, g.call.axis()));
  return joined;
}

ggml_tensor* tile(const Graph& g) {
  const Dims shape = Dims::filled(GGML_MAX_DIMS, 1) + g.call.outputs[0].shape;
  return ggml_repeat_4d(g, g.input(), shape[-1], shape[-2], shape[-3], shape[-4]);
}

/// The result has its heads inside its queries.
ggml_tensor* attention(const Graph& g) {
  ggml_tensor* y =
      ggml_flash_attn_ext(g, g.input(0), g.input(1), g.input(2), nullptr, real(g, "scale"), 0, 0);
  return ggml_cont(g, ggml_permute(g, y, 0, 2, 1, 3));
}

ggml_tensor* rope(const Graph& g) { return rotated(g, g.input(), ggml_rope_ext); }

std::vector<Kernel> float_kernels() {
  const std::string exact = "attributes.approximate = ['none']";
  const std::string table = std::string("attributes.approximate = ['tanh']") + kGeluTableNumerics;
  return {
      unary("abs", ggml_abs),
      unary("neg", ggml_neg),
      unary("floor", ggml_floor),
      unary("ceil", ggml_ceil),
      unary("sqrt", ggml_sqrt),
      unary("exp", ggml_exp),
      unary("expm1", ggml_expm1),
      unary("log", ggml_log),
      unary("sin", ggml_sin),
      unary("cos", ggml_cos),
      unary("tanh", ggml_tanh),
      unary("relu", ggml_relu),
      unary("elu", ggml_elu, kFloats, "attributes.alpha = [1.0]"),
      unary("sigmoid", ggml_sigmoid),
      unary("silu", ggml_silu),
      unary("softplus", ggml_softplus),
      unary("hardswish", ggml_hardswish),
      kernel("erf.gelu", kFloats, exact, gelu),
      kernel("tanh.gelu", kFloats, table, gelu),
      kernel("leaky_relu", kFloats, "", leaky_relu),
      kernel("clip", kFloats, "", clip, "any"),
      binary("add", ggml_add),
      binary("sub", ggml_sub),
      binary("mul", ggml_mul),
      binary("div", ggml_div),
      kernel("swiglu", kFloats, "", swiglu),
      kernel("erf.geglu", kFloats, exact, geglu),
      kernel("tanh.geglu", kFloats, table, geglu),
      unary("softmax", ggml_soft_max, "f32", kLastAxis),
      kernel("rms_norm", "f32", kLastAxis, rms_norm),
      kernel("layer_norm", "f32", kLastAxis, layer_norm),
      unary("reduce_sum", ggml_sum_rows, "f32", kRows),
      unary("reduce_mean", ggml_mean, "f32", kRows),
      unary("cumsum", ggml_cumsum, "f32",
            "attributes = { axis = [-1], exclusive = [false], reverse = [false] }"),
      kernel("matmul", "f32 f16-f32", "min_rank = 2", matmul, "any"),
      kernel("gemm", "f32 f16-f32 bf16-f32", R"(inputs.c.present = false
attributes = { alpha = [1.0], transA = [false], transB = [true] })",
             gemm, "any"),
      kernel("attention", "f32", R"(
inputs = { mask.present = false, bias.present = false, key_lengths.present = false }
attributes = { causal = ["none"], masked_rows = ["nan"] })",
             attention, "any"),
      kernel("rope_at", kFloats, "", rope, "any"),
      kernel("dense_even.rope_at", kFloats, "dims.width.multiple_of = 2", rope, "dense"),
      kernel("transpose", kFloats, "", transpose, "any"),
      kernel("pad", "f32",
             "attributes = { mode = ['constant', 'wrap'], value = [0.0], pads.min = 0 }", pad,
             "any"),
      kernel("concat", kFloats, "", concat, "any"),
      kernel("tile", kFloats, "attributes.repeats.min = 1", tile),
      kernel("cast", "f32-f16 f32-bf16 f16-f32 bf16-f32 f32-i32 i32-f32", "", cast, "any"),
  };
}

}  // namespace

Plugin describe_plugin() {
  std::vector<Kernel> kernels = float_kernels();
  std::ranges::move(block_kernels(), std::back_inserter(kernels));
  std::ranges::move(language_kernels(), std::back_inserter(kernels));
  std::ranges::move(backward_kernels(), std::back_inserter(kernels));
  return {"ggml", kNumerics, kernels};
}

}  // namespace backend
