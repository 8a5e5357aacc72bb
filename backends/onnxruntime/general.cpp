// Further functions, comparisons, indexing, and the operators of vision models.

#include "kernels.h"

namespace backend {
namespace {

constexpr const char* kCompared = "f64 f32 i64 i32";
constexpr const char* kGlobal = "empty = false\nattributes.output_size = [1]";

void with_epsilon(Node& node) { node.real("epsilon"); }
void scatter(Node& node) { node.integer("axis").text("reduction"); }

void einsum(Node& node) { node.text("equation"); }

void transposed_convolution(Node& node) {
  for (int axis = 0; axis < 2; ++axis)
    decline_unless(node.call.ints("output_padding")[axis] < node.call.ints("strides")[axis],
                   "output_padding is less than the stride");
  convolution(node.ints("output_padding"));
}

void resize(Node& node) {
  node.take_inputs({0, -1, -1}).list_input("sizes", node.call.outputs[0].shape);
  node.text("mode")
      .text("coordinate_transformation_mode")
      .text("nearest_mode")
      .real("cubic_coeff_a");
}

}  // namespace

void add_general_kernels(std::vector<Kernel>& kernels) {
  kernels.insert(
      kernels.end(),
      {
          onnx("tan", "Tan", "f32"),
          onnx("asin", "Asin", "f32"),
          onnx("acos", "Acos", "f32"),
          onnx("atan", "Atan", "f32"),
          onnx("sinh", "Sinh", "f32"),
          onnx("cosh", "Cosh", "f32"),
          onnx("asinh", "Asinh", "f32"),
          onnx("acosh", "Acosh", "f32"),
          onnx("atanh", "Atanh", "f32"),
          onnx("mish", "Mish", "f32"),
          onnx("softsign", "Softsign", "f32"),

          onnx("sign", "Sign", "f64 f32 f16 bf16 i64 i32 i8 u8"),
          onnx("selu", "Selu", "f32", [](Node& node) { node.real("alpha").real("gamma"); }),
          onnx("hardsigmoid", "HardSigmoid", "f32",
               [](Node& node) { node.real("alpha").real("beta"); }),
          onnx("prelu", "PRelu", "f32"),
          onnx("mod", "Mod", "i64 i32 i8 u8", [](Node& node) { node.integer("fmod"); }),
          onnx(
              "float.mod", "Mod", kWideFloats, [](Node& node) { node.integer("fmod"); },
              "attributes.fmod = [true]"),

          onnx("equal", "Equal", kCompared),
          onnx("less", "Less", kCompared),
          onnx("less_equal", "LessOrEqual", kCompared),
          onnx("greater", "Greater", kCompared),
          onnx("greater_equal", "GreaterOrEqual", kCompared),
          onnx("isnan", "IsNaN", "f64 f32 f16 bf16"),
          onnx("isinf", "IsInf", "f64 f32 f16 bf16",
               [](Node& node) { node.integer("detect_negative").integer("detect_positive"); }),
          onnx("logical_and", "And", "bool"),
          onnx("logical_or", "Or", "bool"),
          onnx("logical_xor", "Xor", "bool"),
          onnx("logical_not", "Not", "bool"),

          onnx("gather_elements", "GatherElements", kEachSize, with_axis),
          onnx("scatter", "ScatterElements", "f64 f32 i64 i32 u8", scatter),
          onnx("trilu", "Trilu", "f64 f32 i64",
               [](Node& node) { node.scalar_input("k").integer("upper"); }),
          onnx("einsum", "Einsum", kCompared, einsum, "empty = false\ninputs.b.present = true"),
          onnx("unary.einsum", "Einsum", "f32", einsum, "empty = false\ninputs.b.present = false"),

          onnx("reduce_l1", "ReduceL1", "f64 f32 i32", reduction, kNotEmpty),
          onnx("reduce_l2", "ReduceL2", "f64 f32", reduction, kNotEmpty),
          onnx("reduce_prod", "ReduceProd", "f32 i64 i32", reduction, kNotEmpty),
          onnx("argmin", "ArgMin", "f64 f32 i32", argmax, "empty = false\nvalues = 'finite'"),

          onnx("conv1d", "Conv", "f32", convolution, kNotEmpty),
          onnx("conv3d", "Conv", "f32", convolution, kNotEmpty),
          onnx("conv_transpose2d", "ConvTranspose", "f32", transposed_convolution, kNotEmpty),
          onnx("adaptive_avg_pool2d", "GlobalAveragePool", "f32", no_attributes, kGlobal),
          onnx("adaptive_max_pool2d", "GlobalMaxPool", "f32", no_attributes, kGlobal),
          onnx("nearest.resize", "Resize", "f32", resize,
               "empty = false\nattributes.mode = ['nearest']"),
          onnx("linear.resize", "Resize", "f32", resize,
               "empty = false\nattributes.mode = ['linear']"),
          onnx("cubic.resize", "Resize", "f32", resize,
               "empty = false\nattributes.mode = ['cubic']"),
          onnx("batch_norm", "BatchNormalization", "f64 f32", with_epsilon, kNotEmpty),
          onnx("instance_norm", "InstanceNormalization", "f32", with_epsilon, kNotEmpty),
          onnx(
              "group_norm", "GroupNormalization", "f32",
              [](Node& node) { node.integer("num_groups").real("epsilon"); }, kNotEmpty),
      });
}

}  // namespace backend
