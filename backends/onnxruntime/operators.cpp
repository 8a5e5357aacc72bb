#include "kernels.h"
#include "language.h"
#include "numerics.h"

namespace backend {
namespace {

constexpr const char* kUnmasked = R"(empty = false
inputs = { mask.present = false, bias.present = false, key_lengths.present = false }
attributes.masked_rows = ["nan"]
)";
/// ONNX has one input for both, so a kernel takes a mask or a bias.
constexpr const char* kMasked = R"(empty = false
inputs = { mask.present = true, bias.present = false, key_lengths.present = false }
attributes = { causal = ["none"], masked_rows = ["zero"] }
)";
constexpr const char* kBiased = R"(empty = false
inputs = { mask.present = false, bias.present = true, key_lengths.present = false }
attributes = { causal = ["none"], masked_rows = ["zero"] }
)";

void norm(Node& node) { node.integer("axis").real("epsilon"); }

void cast(Node& node) {
  node.integer("to", node.outputs[0].onnx_type);
  if (opfuzz::kFloat8s.contains(node.call.outputs[0].dtype)) node.integer("saturate");
}

void pad(Node& node) {
  decline_unless(node.call.text("mode") == "constant" || node.call.outputs[0].size() > 0,
                 "only constant mode may crop an axis away");
  node.list_input("pads").element_input("value").text("mode");
}

void gemm(Node& node) { node.real("alpha").real("beta").integer("transA").integer("transB"); }

void rope(Node& node) {
  const Operand& x = node.call.inputs[0];
  const Operand& cos = node.call.inputs[1];
  decline_unless(cos.rank() == 3 && cos.shape[0] == x.shape[0], "each batch has its own angles");
  node.integer("interleaved").integer("rotary_embedding_dim", 2 * cos.shape[-1]);
}

void attention(Node& node) {
  constexpr int64_t kMask = 3;
  constexpr int64_t kBias = 4;
  const std::vector<Operand>& in = node.call.inputs;
  const int64_t mask = in[kMask].present ? kMask : kBias;
  // ONNX pads a mask that is shorter than the keys, where opfuzz broadcasts it.
  decline_unless(
      !in[mask].present || (in[mask].rank() >= 2 && in[mask].shape[-1] == in[1].shape[2]),
      "a mask has a column for each key");
  node.take_inputs({0, 1, 2, mask}).real("scale");
  node.integer("is_causal", node.call.text("causal") == "top_left" ? 1 : 0);
}

}  // namespace

Plugin describe_plugin() {
  const std::string unmasked = kUnmasked;
  const std::string masked = kMasked;
  Plugin plugin{
      "onnxruntime",
      kNumerics,
      {
          onnx("abs", "Abs", "f64 f32 f16 i64 i32 i8"),
          onnx("neg", "Neg", "f64 f32 f16 i64 i32 i8"),
          onnx("floor", "Floor", kWideFloats),
          onnx("ceil", "Ceil", kWideFloats),
          onnx("round", "Round", kWideFloats),
          onnx("sqrt", "Sqrt", kWideFloats),
          onnx("reciprocal", "Reciprocal", kWideFloats),
          onnx("exp", "Exp", kWideFloats),
          onnx("log", "Log", kWideFloats),
          onnx("sin", "Sin", kWideFloats),
          onnx("cos", "Cos", kFloats),
          onnx("tanh", "Tanh", kWideFloats),
          onnx("erf", "Erf", kFloats),
          onnx("relu", "Relu", "f64 f32 f16 i32 i8"),
          onnx("leaky_relu", "LeakyRelu", kFloats, with_alpha),
          onnx("elu", "Elu", kFloats, with_alpha),
          onnx("sigmoid", "Sigmoid", kWideFloats),
          onnx("silu", "Swish", "f32"),
          onnx("gelu", "Gelu", "f32", [](Node& node) { node.text("approximate"); }),
          onnx("softplus", "Softplus", kFloats),
          onnx("hardswish", "HardSwish", "f32"),
          onnx("clip", "Clip", "f64 f32 f16 i64 i32 i8 u8",
               [](Node& node) { node.element_input("min").element_input("max"); }),
          onnx("cast", "Cast",
               "f32-f16 f32-bf16 f64-f32 f64-f16 f64-bf16 f16-f32 bf16-f32 f32-f8e4m3 f32-f8e5m2 "
               "f16-f8e4m3 f8e4m3-f32 f8e5m2-f32 f32-i32 f32-u8 f32-bool i64-f32 i32-f16 i64-i8 "
               "f32-f8e4m3fnuz f32-f8e5m2fnuz f8e4m3fnuz-f32 f8e5m2fnuz-f32",
               cast),
          onnx("quantize", "QuantizeLinear", "f32-i8 f32-u8 f16-i8 f16-u8", with_axis),
          onnx("dequantize", "DequantizeLinear", "i8-f32 u8-f32 i32-f32 i8-f16", with_axis),

          onnx("add", "Add", kNumbers),
          onnx("sub", "Sub", kNumbers),
          onnx("mul", "Mul", kNumbers),
          onnx("div", "Div", kNumbers),
          onnx("pow", "Pow", kWideFloats),
          onnx("maximum", "Max", kNumbers),
          onnx("minimum", "Min", kNumbers),
          onnx("where", "Where", "f32 i64 u8"),

          onnx(
              "transpose", "Transpose", kEachSize, [](Node& node) { node.ints("perm"); },
              "min_rank = 1"),
          onnx(
              "slice", "Slice", kEachSize,
              [](Node& node) {
                node.list_input("starts").list_input("ends").list_input("axes").list_input("steps");
              },
              "min_rank = 1"),
          onnx("constant_or_edge.pad", "Pad", "f64 f32 u8", pad,
               "min_rank = 1\nattributes.mode = ['constant', 'edge']"),
          onnx("pad", "Pad", "f32", pad, "min_rank = 1"),
          onnx("concat", "Concat", kEachSize, with_axis),
          onnx("split", "Split", kEachSize,
               [](Node& node) { node.list_input("split").integer("axis"); }),
          onnx("gather", "Gather", kEachSize, with_axis),
          onnx("expand", "Expand", kEachSize, [](Node& node) { node.list_input("shape"); }),
          onnx("tile", "Tile", "i64 f32 u8", [](Node& node) { node.list_input("repeats"); }),
          onnx("depth_to_space", "DepthToSpace", "f64 f32 u8",
               [](Node& node) { node.integer("blocksize").text("mode"); }),

          onnx("reduce_sum", "ReduceSum", kNumbers, reduction, kNotEmpty),
          onnx("reduce_mean", "ReduceMean", kWideFloats, reduction, kNotEmpty),
          onnx("reduce_max", "ReduceMax", kNumbers, reduction, kNotEmpty),
          onnx("reduce_min", "ReduceMin", kNumbers, reduction, kNotEmpty),
          onnx("logsumexp", "ReduceLogSumExp", kWideFloats, reduction, kNotEmpty),
          onnx("argmax", "ArgMax", "f64 f32 i32 u8", argmax, "empty = false\nvalues = 'finite'"),
          onnx("cumsum", "CumSum", "f64 f32 i64 i32",
               [](Node& node) {
                 node.scalar_input("axis").integer("exclusive").integer("reverse");
               }),
          onnx("softmax", "Softmax", kWideFloats, with_axis),
          onnx("log_softmax", "LogSoftmax", kWideFloats, with_axis),
          onnx("layer_norm", "LayerNormalization", kFloats, norm, kNotEmpty),
          onnx("rms_norm", "RMSNormalization", kFloats, norm, kNotEmpty),

          onnx("matmul", "MatMul", kNumbers, no_attributes, kNotEmpty),
          onnx("gemm", "Gemm", kWideFloats, gemm, kNotEmpty),
          onnx("conv2d", "Conv", kFloats, convolution, kNotEmpty),
          onnx(
              "max_pool2d", "MaxPool", "f64 f32 i8 u8",
              [](Node& node) { pool(node.ints("dilations")); }, kNotEmpty),
          onnx("avg_pool2d", "AveragePool", kFloats, average_pool, kNotEmpty),
          onnx("rope", "RotaryEmbedding", kFloats, rope, kNotEmpty),
          onnx("attention", "Attention", kFloats, attention,
               unmasked + "attributes.causal = ['none']"),
          onnx("causal.attention", "Attention", "f32", attention,
               unmasked + "attributes.causal = ['top_left']"),
          onnx("masked.attention", "Attention", "f32", attention, masked + "dims.repeats = [1]"),
          onnx("masked_groups.attention", "Attention", "f32", attention, masked),
          onnx("biased.attention", "Attention", "f32", attention, kBiased),

          // Empty tensors take paths of their own. As kernels of their own, faults there do not end
          // the search of the usual paths.
          onnx("empty.reduce_sum", "ReduceSum", "f32", reduction),
          onnx("empty.reduce_max", "ReduceMax", "i32", reduction),
          onnx("empty.argmax", "ArgMax", "i32", argmax),
          onnx("empty.matmul", "MatMul", "f32"),
          onnx("empty.gemm", "Gemm", "f32", gemm),
      }};
  add_general_kernels(plugin.kernels);
  add_quantized_kernels(plugin.kernels);
  add_language_kernels(plugin.kernels);
  return plugin;
}

}  // namespace backend
