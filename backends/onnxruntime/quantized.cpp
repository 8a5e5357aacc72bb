// Operators on integer levels, and products with quantized weights.

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "kernels.h"

namespace backend {
namespace {

constexpr const char* kBytes = "u8 i8";

constexpr const char* kChannelsLast =
    "inputs.x.order = 'channels_last'\noutputs.y.order = 'channels_last'\n";

/// Whether products of u8 and i8 are summed in pairs that saturate at 16 bits: on x86 without VNNI.
bool pairs_saturate() {
#ifdef __x86_64__
  // Not every compiler's __builtin_cpu_supports knows AVX-VNNI.
  constexpr unsigned kAvxVnni = 1U << 4;
  unsigned features = 0;
  unsigned other = 0;
  __get_cpuid_count(7, 1, &features, &other, &other, &other);
  return (features & kAvxVnni) == 0 && !__builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

/// A product of two quantized tensors, of which the second is the weights.
struct Product {
  std::string variant;
  std::string op;
  const char* op_type;
  std::string weights;
  void (*describe)(Node&);
  std::string declaration;
};

/// Mixed signs are a kernel of their own, since only they may need weights of 7 bits.
void add_product(std::vector<Kernel>& kernels, const Product& product) {
  const std::string declaration = kNotEmpty + product.declaration;
  const std::string seven_bits =
      pairs_saturate() ? "inputs." + product.weights + ".values = [-64, 63]" : "";
  const bool is_plain = product.variant.empty();
  kernels.push_back(onnx(is_plain ? product.op : product.variant + '.' + product.op,
                         product.op_type, kBytes, product.describe, declaration));
  kernels.push_back(onnx((is_plain ? "mixed." : product.variant + "_mixed.") + product.op,
                         product.op_type, "u8-i8-u8", product.describe, declaration + seven_bits));
}

/// ONNX wants the columns' scales and zero points once for each matrix of a batch.
void matmul(Node& node) {
  const Dims b = node.call.inputs[3].shape;
  if (b.rank() == 2 || node.call.inputs[4].rank() == 0) return;
  for (const int position : {4, 5}) node.repeat_input(position, b.with(b.rank() - 2, 1));
}

void packed_matmul(Node& node) { matmul(node.constants({3})); }

void gemm(Node& node) { node.take_inputs({0, 1, 2, 3, 4, 5, 8, 6, 7}).integer("transB", 1); }

void packed_gemm(Node& node) { gemm(node.constants({3})); }

void packed_convolution(Node& node) { convolution(node.constants({3})); }

/// With no zero point in the weights and a constant one in the input, other kernels are taken.
void symmetric_convolution(Node& node) {
  convolution(node.constants({1, 2, 3, 4, 5, 6, 7, 8}).channels_last());
}

void add_products(std::vector<Kernel>& kernels) {
  const char* const per_tensor = "inputs.a_scale.rank = 0\n";
  const char* const layer = "inputs.x_scale.rank = 0\n";
  // Filters may have scales of their own, but must share a zero point.
  const char* const one_zero_point = "inputs.w_scale.rank = 0\n";
  const std::string symmetric =
      std::string(kChannelsLast) + "inputs.w_zero_point.values = [0, 0]\n";
  const Product products[] = {
      {"", "qlinear_matmul", "QLinearMatMul", "b", matmul, per_tensor},
      {"packed", "qlinear_matmul", "QLinearMatMul", "b", packed_matmul, per_tensor},
      {"", "qlinear_gemm", "com.microsoft.QGemm", "w", gemm, layer},
      {"packed", "qlinear_gemm", "com.microsoft.QGemm", "w", packed_gemm, layer},
      {"", "qlinear_conv2d", "QLinearConv", "w", convolution, one_zero_point},
      {"packed", "qlinear_conv2d", "QLinearConv", "w", packed_convolution, one_zero_point},
      {"symmetric", "qlinear_conv2d", "com.microsoft.QLinearConv", "w", symmetric_convolution,
       symmetric},
  };
  for (const Product& product : products) add_product(kernels, product);
}

void softmax(Node& node) { node.integer("axis").integer("opset", 13); }

void global_pool(Node& node) { node.outputs[0].shape = node.outputs[0].shape + Dims{1, 1}; }

enum AccuracyLevel : uint8_t { kUnset = 0, kInt8Activations = 4 };

Kernel matmul_n_bits(std::string name, const char* dtypes, AccuracyLevel level,
                     const std::string& declaration) {
  const auto describe = [level](Node& node) {
    const int64_t k = node.call.inputs[0].shape[1];
    const Dims groups = node.call.inputs[2].shape;
    const int64_t row_bytes = node.call.inputs[1].shape[1];
    node.inputs[1].shape = groups + Dims{row_bytes / groups[1]};
    node.take_inputs({0, 1, 2, 3, -1, 4}).constants({1, 2, 3, 5});
    node.integer("K", k).integer("N", groups[0]).integer("bits", 8 * row_bytes / k);
    node.integer("block_size", node.call.integer("block")).integer("accuracy_level", level);
  };
  return onnx(std::move(name), "com.microsoft.MatMulNBits", dtypes, describe,
              kNotEmpty + declaration);
}

void add_weight_only_products(std::vector<Kernel>& kernels) {
  kernels.push_back(matmul_n_bits("quantized_linear", "f32-u4-f32 f32-u8-f32 f16-u4-f16", kUnset,
                                  "dims.block = [16, 32, 64, 128, 256]"));
  // The activations' blocks are as long as the weights'.
  for (const std::string block : {"16", "32", "64", "128", "256"}) {
    kernels.push_back(matmul_n_bits(
        "int8_block" + block + ".quantized_linear", "f32-u4-f32 f32-u8-f32", kInt8Activations,
        "dims.block = [" + block + "]\nnumerics.activations.block = " + block));
  }
}

/// ONNX packs a tensor's 4-bit values without a break, which is opfuzz's way for one row, or for
/// rows of even length.
void add_nibble_conversions(std::vector<Kernel>& kernels, DType dtype) {
  const std::string type(name_of(dtype));
  const auto quantize = [dtype](Node& node) {
    node.inputs[2].hold_nibbles(dtype, node.inputs[1].shape);
    node.outputs[0].hold_nibbles(dtype, node.inputs[0].shape);
    with_axis(node);
  };
  const auto dequantize = [dtype](Node& node) {
    node.inputs[2].hold_nibbles(dtype, node.inputs[1].shape);
    node.inputs[0].hold_nibbles(dtype, node.outputs[0].shape);
    with_axis(node);
  };
  for (const auto& [variant, limit] :
       {std::pair{"_row", "max_rank = 1"}, {"_even_rows", "dims.last.multiple_of = 2"}}) {
    kernels.push_back(
        onnx(type + variant + ".quantize", "QuantizeLinear", "f32-" + type, quantize, limit));
    kernels.push_back(
        onnx(type + variant + ".dequantize", "DequantizeLinear", type + "-f32", dequantize, limit));
  }
}

}  // namespace

void add_quantized_kernels(std::vector<Kernel>& kernels) {
  // A pool of a whole image refuses a multiplier that is below 2^-32 once divided by the count.
  const std::string image = std::string(kNotEmpty) + "multiplier = [1e-3, 255]\n";
  const std::string floor_mode = image + "attributes.ceil_mode = [false]\n";
  const std::string whole_image =
      image + "min_rank = 4\nmax_rank = 4\nattributes.axes = [[2, 3]]\n";
  kernels.insert(
      kernels.end(),
      {
          onnx("qlinear_add", "com.microsoft.QLinearAdd", kBytes),
          onnx("qlinear_mul", "com.microsoft.QLinearMul", kBytes),
          onnx("sigmoid.qlinear_activation", "com.microsoft.QLinearSigmoid", kBytes, no_attributes,
               "attributes.function = ['sigmoid']"),
          onnx("leaky_relu.qlinear_activation", "com.microsoft.QLinearLeakyRelu", kBytes,
               with_alpha, "attributes.function = ['leaky_relu']"),
          onnx("qlinear_softmax", "com.microsoft.QLinearSoftmax", kBytes, softmax),
          // The result's scale as ONNX Runtime's quantizer sets it, and rows that leave the known
          // bugs out.
          onnx("usual_scale.qlinear_softmax", "com.microsoft.QLinearSoftmax", "u8", softmax,
               "dims.last.min = 2\nattributes.axis = [-1]\ninputs.y_scale.values = [0.00390625, "
               "0.00390625]"),
          onnx("qlinear_avg_pool2d", "com.microsoft.QLinearAveragePool", kBytes, average_pool,
               floor_mode),
          onnx("ceil_mode.qlinear_avg_pool2d", "com.microsoft.QLinearAveragePool", "u8",
               average_pool, image + "attributes.ceil_mode = [true]"),
          onnx(
              "nhwc.qlinear_avg_pool2d", "com.microsoft.QLinearAveragePool", kBytes,
              [](Node& node) { average_pool(node.channels_last()); }, floor_mode + kChannelsLast),
          onnx("qlinear_mean", "com.microsoft.QLinearGlobalAveragePool", kBytes, global_pool,
               whole_image),
          onnx(
              "nhwc.qlinear_mean", "com.microsoft.QLinearGlobalAveragePool", kBytes,
              [](Node& node) {
                global_pool(node);
                node.channels_last();
              },
              whole_image + "inputs.x.order = 'channels_last'"),
      });
  add_products(kernels);
  add_weight_only_products(kernels);
  add_nibble_conversions(kernels, DType::i4);
  add_nibble_conversions(kernels, DType::u4);
}

}  // namespace backend
