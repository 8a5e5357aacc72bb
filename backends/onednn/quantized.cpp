// Products with scales and zero points.

#include "quantized.h"

#include <algorithm>

#include "product.h"

namespace backend {
namespace {

/// The inputs of the qlinear products.
enum Input : uint8_t { kX, kXScale, kXZero, kW, kWScale, kWZero, kYScale, kYZero, kBias };

constexpr const char* kClamped = "empty = false\nclamp = true\n";
constexpr const char* kSamePadding = R"(dims.kw.max = 7
attributes = { dilations = [1], pads.equals = ["kh / 2", "kw / 2", "kh / 2", "kw / 2"] }
)";
/// Sums are kept in 32 bits, which hold 2^17 products.
constexpr const char* kScaledBlocks = R"(empty = false
dims = { block = [32, 64, 128], blocks.max = 1023, panel = [1] }
inputs.b_scale.order = "column_major"
)";

bool has_vnni() { return has(dnnl::cpu_isa::avx2_vnni) || has(dnnl::cpu_isa::avx512_core_vnni); }

DType true_dtype(const Operand& operand) { return *opfuzz::find_dtype(operand.type_name); }

/// Of a dense operand of 8 or 4 bits.
int32_t level_at(const Operand& levels, int64_t row, int64_t column) {
  const DType dtype = true_dtype(levels);
  const int bits = info(dtype).bits;
  const int64_t row_start = row == 0 ? 0 : row * levels.strides[0];
  const auto byte = std::to_integer<int32_t>(levels.data[row_start + column * bits / 8]);
  const int32_t level = byte >> (column * bits % 8) & ((1 << bits) - 1);
  return level > format_of(dtype).max ? level - (1 << bits) : level;
}

/// Of a dense f32 operand, which is either one scale for all or a list.
float scale_at(const Operand& scales, int64_t i) {
  return reinterpret_cast<const float*>(scales.data)[scales.size() == 1 ? 0 : i];
}

/// New, dense memory that holds `element(i)` at each position.
template <class T>
memory filled(const Dims& shape, const auto& element) {
  memory made({dims_of(shape), type_of(opfuzz::dtype_of<T>), dims_of(opfuzz::dense_strides(shape))},
              cpu());
  for (int64_t i = 0; i < shape.product(); ++i)
    static_cast<T*>(made.get_data_handle())[i] = element(i);
  return made;
}

/// Rows of `length` values, which may have 4 bits.
memory rows_of(const Operand& rows, int64_t length) {
  const DType dtype = true_dtype(rows);
  const int64_t stride = is_packed(dtype) ? 2 * rows.strides[0] : rows.strides[0];
  return {{{rows.shape[0], length}, type_of(dtype), memory::dims{stride, 1}}, cpu(), rows.data};
}

memory transposed(const memory& matrix) {
  return {matrix.get_desc().permute_axes({1, 0}), cpu(), matrix.get_data_handle()};
}

/// The axes along which a scale or a zero point varies, as bits, and how many elements of the last
/// two share one.
struct Granularity {
  int mask = 0;
  memory::dims groups{};
};

void scale(Product& product, int argument, const Operand& scales, const Granularity& each = {}) {
  const memory::data_type type = type_of(scales.dtype);
  product.attributes.set_scales(argument, each.mask, each.groups, type);
  product.arguments[DNNL_ARG_ATTR_SCALES | argument] = {
      {{scales.size()}, type, memory::format_tag::a}, cpu(), scales.data};
}

/// Any zero point rules out some kernels, so zeros are left out.
void shift(Product& product, int argument, int64_t count, const auto& zero_point,
           const Granularity& each = {}) {
  const memory points = filled<int32_t>({count}, zero_point);
  const auto* first = static_cast<const int32_t*>(points.get_data_handle());
  if (std::count(first, first + count, 0) == count) return;
  product.attributes.set_zero_points(argument, each.mask, each.groups);
  product.arguments[DNNL_ARG_ATTR_ZERO_POINTS | argument] = points;
}

void clip(Product& product, double low, double high) {
  dnnl::post_ops clamp;
  clamp.append_eltwise(dnnl::algorithm::eltwise_clip, static_cast<float>(low),
                       static_cast<float>(high));
  product.attributes.set_post_ops(clamp);
}

/// How a primitive takes what each output channel has of its own.
struct Channels {
  int weights_mask;  ///< The weights' axes that count them, as bits.
  int bias_rank = 1;
};

/// oneDNN adds the bias and clamps in real numbers, before it divides by the result's scale.
Product qlinear_product(const Call& call, const memory& weights, const Channels& channels,
                        std::set<int> rearranged) {
  const std::vector<Operand>& in = call.inputs;
  const Operand& y = call.outputs[0];
  Product product({{DNNL_ARG_SRC, memory_of(in[kX], y.rank())},
                   {DNNL_ARG_WEIGHTS, weights},
                   {DNNL_ARG_DST, memory_of(y)}},
                  std::move(rearranged));
  const auto quantize = [&](int argument, Input scales, int mask) {
    const Granularity each{in[scales].rank() == 0 ? 0 : mask};
    const Operand& points = in[scales + 1];
    scale(product, argument, in[scales], each);
    shift(
        product, argument, in[scales].size(), [&](int64_t i) { return level_at(points, 0, i); },
        each);
  };
  quantize(DNNL_ARG_SRC, kXScale, 0);
  quantize(DNNL_ARG_WEIGHTS, kWScale, channels.weights_mask);
  quantize(DNNL_ARG_DST, kYScale, 0);
  if (in.size() > kBias && in[kBias].present) {
    product.arguments[DNNL_ARG_BIAS] =
        filled<float>(Dims::filled(channels.bias_rank - 1, 1) + in[kBias].shape, [&](int64_t i) {
          const double total = reinterpret_cast<const int32_t*>(in[kBias].data)[i];
          return static_cast<float>(total * scale_at(in[kXScale], 0) * scale_at(in[kWScale], i));
        });
  }
  if (call.real("min") > lowest_of(y.dtype) || call.real("max") < format_of(y.dtype).max) {
    const auto real = [&](const char* bound) {
      return (call.real(bound) - level_at(in[kYZero], 0, 0)) * scale_at(in[kYScale], 0);
    };
    clip(product, real("min"), real("max"));
  }
  return product;
}

void batched_matmul(const Call& call) {
  const int rank = call.outputs[0].rank();
  qlinear_product(call, memory_of(call.inputs[kW], rank), {1 << (rank - 1)}, {}).matmul();
}

void packed_matmul(const Call& call) {
  qlinear_product(call, transposed(memory_of(call.inputs[kW])), {2, 2}, {DNNL_ARG_WEIGHTS})
      .matmul();
}

void int4_matmul(const Call& call) {
  qlinear_product(call, transposed(rows_of(call.inputs[kW], call.inputs[kX].shape[1])), {2, 2}, {})
      .matmul();
}

void inner_product(const Call& call) {
  qlinear_product(call, memory_of(call.inputs[kW]), {1}, {DNNL_ARG_WEIGHTS}).inner_product();
}

void convolution(const Call& call) {
  if (call.inputs[kX].dtype == DType::i8 && !has_vnni())
    opfuzz::skip("without VNNI, oneDNN halves and rounds the weights of a convolution of i8");
  qlinear_product(call, grouped_filters(call, call.inputs[kW]), {3}, {DNNL_ARG_WEIGHTS})
      .convolve(call);
}

/// x times the transpose of the weights, plus the last input, clamped.
Product float_product(const Call& call, int64_t length) {
  Product product({{DNNL_ARG_SRC, rows_of(call.inputs[0], length)},
                   {DNNL_ARG_WEIGHTS, transposed(rows_of(call.inputs[1], length))},
                   {DNNL_ARG_DST, memory_of(call.outputs[0])}});
  if (call.inputs.back().present)
    product.arguments[DNNL_ARG_BIAS] = memory_of(call.inputs.back(), 2);
  return product;
}

void weight_only_matmul(const Call& call) {
  const Operand& scales = call.inputs[2];
  const Operand& points = call.inputs[3];
  const int64_t channels = scales.shape[0];
  const Granularity each =
      scales.shape[1] == 1 ? Granularity{2} : Granularity{3, {call.integer("block"), 1}};
  Product product = float_product(call, call.inputs[0].shape[1]);
  // This asks for the integers to be converted to the data's type.
  const bool is_bf16 = call.inputs[0].dtype == DType::bf16;
  product.attributes.set_fpmath_mode(is_bf16 ? dnnl::fpmath_mode::bf16 : dnnl::fpmath_mode::strict,
                                     true);
  scale(product, DNNL_ARG_WEIGHTS, scales, each);
  if (points.present) {
    shift(
        product, DNNL_ARG_WEIGHTS, scales.size(),
        [&](int64_t i) { return level_at(points, i % channels, i / channels); }, each);
  } else if (const DType dtype = true_dtype(call.inputs[1]); lowest_of(dtype) == 0) {
    shift(product, DNNL_ARG_WEIGHTS, 1, [&](int64_t /*i*/) { return 1 << (info(dtype).bits - 1); });
  }
  product.matmul();
}

/// For scales of shape [rows or 1, blocks or 1], of a matrix whose rows lie along `row_axis`.
Granularity tiles_of(const Operand& scales, int row_axis, int64_t rows, int64_t block) {
  if (scales.size() == 1) return {};
  Granularity each{3, {1, 1}};
  each.groups[row_axis] = rows;
  each.groups[1 - row_axis] = block;
  return each;
}

void scaled_matmul(const Call& call) {
  const int64_t length = call.inputs[0].shape[1];
  Product product = float_product(call, length);
  for (const int side : {0, 1}) {
    const Operand& scales = call.inputs[2 + side];
    const Dims tiles = Dims::filled(2 - scales.rank(), 1) + scales.shape;
    scale(product, side == 0 ? DNNL_ARG_SRC : DNNL_ARG_WEIGHTS, scales,
          tiles_of(scales, side, call.inputs[side].shape[0] / tiles[0], length / tiles[1]));
  }
  product.matmul();
}

}  // namespace

std::string int8_weights(const std::string& input) {
  return has_vnni() ? "" : "inputs." + input + ".values = [-64, 63]\n";
}

void add_quantized_kernels(std::vector<Kernel>& kernels) {
  const std::string layer = kClamped + int8_weights("w") + "inputs.x_scale.rank = 0\n";
  const std::string symmetric = "inputs.w_zero_point.values = [0, 0]\n";
  const std::string image = kClamped + int8_weights("w") + symmetric + "order = 'channels_last'\n";
  const std::string weight_only = "empty = false\ninputs.scale.order = 'column_major'\n";
  kernels.insert(
      kernels.end(),
      {
          kernel("qlinear_matmul", "u8-i8-u8 i8-i8-i8",
                 kClamped + int8_weights("b") + "inputs.a_scale.rank = 0", batched_matmul),
          kernel("int4.qlinear_gemm", "u8-i4-u8 i8-u4-i8",
                 std::string(kClamped) + "inputs.x_scale.rank = 0\ndims.k.multiple_of = 2",
                 int4_matmul),
          kernel("qlinear_gemm", "u8-i8-u8 i8-i8-i8", layer + symmetric, packed_matmul),
          kernel("inner_product.qlinear_gemm", "u8-i8-u8 i8-i8-i8",
                 layer + symmetric +
                     "inputs.x_zero_point.values = [0, 0]\ninputs.y_zero_point.values = [0, 0]",
                 inner_product),
          kernel("qlinear_conv2d", "u8-i8-u8 i8-i8-i8", image, convolution),
          // These leave out the known bugs in the sums that make up for a shifted input.
          kernel("unshifted.qlinear_conv2d", "u8-i8-i8",
                 image + "inputs.x_zero_point.values = [0, 0]", convolution),
          kernel("same_padding.qlinear_conv2d", "u8-i8-u8 i8-i8-i8",
                 image + kSamePadding + "dims.group = [1]", convolution),
          kernel("depthwise.qlinear_conv2d", "u8-i8-u8 i8-i8-i8",
                 image + kSamePadding + "dims.c = [1]\ndims.m = [1]", convolution),
          kernel("quantized_linear", "f32-i4-f32 f32-u4-f32 f32-u8-f32 bf16-u4-bf16",
                 weight_only + "dims.block = [32, 64, 128]", weight_only_matmul),
          kernel("per_channel.quantized_linear", "f32-i8-f32 bf16-i8-bf16",
                 weight_only + "dims.blocks = [1]", weight_only_matmul),
          kernel("scaled_matmul", "i8-i8-f32", kScaledBlocks + int8_weights("b"), scaled_matmul),
      });
}

}  // namespace backend
