#include "numerics.h"
#include "product.h"
#include "quantized.h"

namespace backend {
namespace {

using dnnl::algorithm;

constexpr const char* kAnyLayout = "layouts = 'any'\n";
/// These primitives need one layout for the input and the output.
constexpr const char* kInPlace = "in_place = true\n";

constexpr const char* kFloats = "f32 bf16";

/// The first input and the output, at one rank.
struct Unary {
  explicit Unary(const Call& call, int min_rank = 1)
      : Unary(call.inputs[0], call.outputs[0], min_rank) {}
  Unary(const Operand& input, const Operand& output, int min_rank = 1)
      : arguments{{DNNL_ARG_SRC, memory_of(input, min_rank)},
                  {DNNL_ARG_DST, memory_of(output, min_rank)}},
        x(arguments[DNNL_ARG_SRC].get_desc()),
        y(arguments[DNNL_ARG_DST].get_desc()) {}

  memory::desc add(int argument, const memory& operand) {
    return (arguments[argument] = operand).get_desc();
  }

  Arguments arguments;
  memory::desc x;
  memory::desc y;
};

void run_eltwise(const Call& call, algorithm kind, double alpha = 0, double beta = 0) {
  const Unary io(call);
  run<dnnl::eltwise_forward>(io.arguments, kInference, kind, io.x, io.y, static_cast<float>(alpha),
                             static_cast<float>(beta));
}

Kernel eltwise(const char* op, algorithm kind, double alpha = 0, double beta = 0) {
  return kernel(op, kFloats, kInPlace,
                [=](const Call& call) { run_eltwise(call, kind, alpha, beta); });
}

Kernel eltwise_with_alpha(const char* op, algorithm kind) {
  return kernel(op, kFloats, kInPlace,
                [=](const Call& call) { run_eltwise(call, kind, call.real("alpha")); });
}

void gelu(const Call& call) {
  run_eltwise(call, call.text("approximate") == "tanh" ? algorithm::eltwise_gelu_tanh
                                                       : algorithm::eltwise_gelu_erf);
}

void clip(const Call& call) {
  run_eltwise(call, algorithm::eltwise_clip, call.real("min"), call.real("max"));
}

Kernel binary(const char* op, algorithm kind, const char* layouts = kAnyLayout) {
  return kernel(op, kFloats, layouts, [=](const Call& call) {
    const int rank = std::max(1, call.outputs[0].rank());
    Unary io(call, rank);
    const memory::desc b = io.add(DNNL_ARG_SRC_1, memory_of(call.inputs[1], rank));
    run<dnnl::binary>(io.arguments, kind, io.x, b, io.y);
  });
}

Kernel softmax(const char* op, algorithm kind) {
  return kernel(op, kFloats, kInPlace, [=](const Call& call) {
    const Unary io(call);
    run<dnnl::softmax_forward>(io.arguments, kInference, kind, io.x, io.y, call.axis());
  });
}

Kernel norm(const char* op, dnnl::normalization_flags flags) {
  return kernel(op, kFloats, "attributes.axis = [-1]", [=](const Call& call) {
    Unary io(call, 2);
    const memory::desc scale = io.add(DNNL_ARG_SCALE, memory_of(call.inputs[1]));
    if (call.inputs.size() > 2) io.add(DNNL_ARG_SHIFT, memory_of(call.inputs[2]));
    run<dnnl::layer_normalization_forward>(
        io.arguments, kInference, io.x, io.y, scale.get_data_type(),
        static_cast<float>(call.real("epsilon")), flags | dnnl::normalization_flags::use_scale);
  });
}

Kernel reduction(const char* op, algorithm kind) {
  const std::string limits = "empty = false\nmin_rank = 1\nattributes.keepdims = [true]\n";
  return kernel(op, kFloats, limits + kAnyLayout, [=](const Call& call) {
    // The primitive refuses a call that reduces nothing.
    if (call.inputs[0].shape == call.outputs[0].shape)
      return reorder(memory_of(call.inputs[0]), memory_of(call.outputs[0]));
    const Unary io(call);
    run<dnnl::reduction>(io.arguments, kind, io.x, io.y, 0.0F, 0.0F);
  });
}

void transpose(const Call& call) {
  Operand view = call.inputs[0];
  view.shape = view.shape.permuted(call.ints("perm"));
  view.strides = view.strides.permuted(call.ints("perm"));
  reorder(memory_of(view), memory_of(call.outputs[0]));
}

void cast(const Call& call) { reorder(memory_of(call.inputs[0]), memory_of(call.outputs[0])); }

void concat(const Call& call) {
  Arguments arguments{{DNNL_ARG_DST, memory_of(call.outputs[0])}};
  std::vector<memory::desc> parts;
  for (const Operand& part : call.inputs) {
    const int number = DNNL_ARG_MULTIPLE_SRC + static_cast<int>(parts.size());
    parts.push_back((arguments[number] = memory_of(part)).get_desc());
  }
  run<dnnl::concat>(arguments, arguments[DNNL_ARG_DST].get_desc(), call.axis(), parts);
}

/// The guide's rule for matmul, which the library does not check.
void decline_scattered_matrices(const Call& call) {
  for (const Operand& input : call.inputs) {
    decline_unless(input.strides[-1] == 1 || input.strides[-2] == 1,
                   "an input's rows or columns have a stride of 1");
  }
  decline_unless(call.outputs[0].strides[-1] == 1, "the output's last axis has a stride of 1");
}

Kernel matmul(const char* name, const std::string& dtypes, dnnl::fpmath_mode mode,
              const std::string& declaration) {
  return kernel(name, dtypes,
                std::string("empty = false\nmin_rank = 2\n") + kAnyLayout + declaration,
                [=](const Call& call) {
                  decline_scattered_matrices(call);
                  const int rank = call.outputs[0].rank();
                  Unary io(call, rank);
                  const memory::desc b = io.add(DNNL_ARG_WEIGHTS, memory_of(call.inputs[1], rank));
                  dnnl::primitive_attr attributes;
                  attributes.set_fpmath_mode(mode);
                  run<dnnl::matmul>(io.arguments, io.x, b, io.y, attributes);
                });
}

void run_pool(const Call& call, algorithm kind, const Dims& dilations) {
  const Unary io(call);
  const Dims pads = call.ints("pads");
  run<dnnl::pooling_forward>(io.arguments, kInference, kind, io.x, io.y,
                             dims_of(call.ints("strides")), dims_of(call.ints("kernel_shape")),
                             gaps(dilations), dims_of(pads.range(0, 2)), dims_of(pads.range(2, 4)));
}

void max_pool(const Call& call) { run_pool(call, algorithm::pooling_max, call.ints("dilations")); }

void avg_pool(const Call& call) {
  run_pool(call,
           call.integer("count_include_pad") != 0 ? algorithm::pooling_avg_include_padding
                                                  : algorithm::pooling_avg_exclude_padding,
           {1, 1});
}

/// As its guide advises, oneDNN chooses the layouts.
void convolution(const Call& call) {
  Unary io(call);
  io.add(DNNL_ARG_WEIGHTS, grouped_filters(call, call.inputs[1]));
  if (call.inputs[2].present) io.add(DNNL_ARG_BIAS, memory_of(call.inputs[2]));
  Product(io.arguments, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}).convolve(call);
}

void deconvolution(const Call& call) {
  Unary io(call);
  const memory filters = grouped_filters(call, call.inputs[1]);
  // Its filters have the output's channels before the input's.
  io.add(DNNL_ARG_WEIGHTS,
         {filters.get_desc().permute_axes({0, 2, 1, 3, 4}), cpu(), filters.get_data_handle()});
  if (call.inputs[2].present) io.add(DNNL_ARG_BIAS, memory_of(call.inputs[2]));
  Product(io.arguments, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}).deconvolve(call);
}

void resample(const Call& call) {
  const Unary io(call);
  run<dnnl::resampling_forward>(
      io.arguments, kInference,
      call.text("mode") == "nearest" ? algorithm::resampling_nearest : algorithm::resampling_linear,
      io.x, io.y);
}

void prelu(const Call& call) {
  Unary io(call);
  const memory::desc slope = io.add(DNNL_ARG_WEIGHTS, memory_of(call.inputs[1], io.x.get_ndims()));
  run<dnnl::prelu_forward>(io.arguments, kInference, io.x, slope, io.y);
}

/// A group norm, or else a batch norm, whose statistics may be given.
Kernel channel_norm(const char* op, bool has_groups, const char* shapes = "max_rank = 5") {
  return kernel(op, "f32", std::string("empty = false\n") + shapes, [=](const Call& call) {
    using enum dnnl::normalization_flags;
    Unary io(call);
    constexpr std::array kParameters{DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_MEAN,
                                     DNNL_ARG_VARIANCE};
    for (size_t i = 1; i < call.inputs.size(); ++i)
      io.add(kParameters.at(i - 1), memory_of(call.inputs[i]));
    const auto flags = use_scale | use_shift | (call.inputs.size() > 3 ? use_global_stats : none);
    const auto epsilon = static_cast<float>(call.real("epsilon"));
    if (has_groups)
      return run<dnnl::group_normalization_forward>(io.arguments, kInference, io.x, io.y,
                                                    call.integer("num_groups"), epsilon, flags);
    run<dnnl::batch_normalization_forward>(io.arguments, kInference, io.x, io.y, epsilon, flags);
  });
}

}  // namespace

Plugin describe_plugin() {
  constexpr const char* kResampling = R"(empty = false
attributes.mode = ["nearest", "linear"]
attributes.coordinate_transformation_mode = ["half_pixel"]
attributes.nearest_mode = ["round_prefer_ceil"])";
  constexpr const char* kPool = "empty = false\nattributes.ceil_mode = [false]";
  Plugin plugin{
      "onednn",
      kNumerics,
      {
          eltwise("abs", algorithm::eltwise_abs),
          kernel("round", "f32", kInPlace,
                 [](const Call& call) { run_eltwise(call, algorithm::eltwise_round); }),
          eltwise("sqrt", algorithm::eltwise_sqrt),
          eltwise("exp", algorithm::eltwise_exp),
          eltwise("log", algorithm::eltwise_log),
          eltwise("tanh", algorithm::eltwise_tanh),
          eltwise("relu", algorithm::eltwise_relu),
          eltwise("sigmoid", algorithm::eltwise_logistic),
          eltwise("silu", algorithm::eltwise_swish, 1),
          eltwise("softplus", algorithm::eltwise_soft_relu, 1),
          eltwise("hardswish", algorithm::eltwise_hardswish, 1.0 / 6, 0.5),
          eltwise_with_alpha("leaky_relu", algorithm::eltwise_relu),
          eltwise_with_alpha("elu", algorithm::eltwise_elu),
          eltwise("mish", algorithm::eltwise_mish),
          eltwise("log_sigmoid", algorithm::eltwise_soft_relu, -1),
          kernel("hardsigmoid", kFloats, kInPlace,
                 [](const Call& call) {
                   run_eltwise(call, algorithm::eltwise_hardsigmoid, call.real("alpha"),
                               call.real("beta"));
                 }),
          kernel("prelu", kFloats, "empty = false\nmax_rank = 5", prelu),
          kernel("gelu", kFloats, kInPlace, gelu),
          kernel("clip", kFloats, kInPlace, clip),
          binary("dense.add", algorithm::binary_add, ""),
          binary("add", algorithm::binary_add),
          binary("sub", algorithm::binary_sub),
          binary("mul", algorithm::binary_mul),
          binary("div", algorithm::binary_div),
          binary("maximum", algorithm::binary_max),
          binary("minimum", algorithm::binary_min),
          softmax("softmax", algorithm::softmax_accurate),
          softmax("log_softmax", algorithm::softmax_log),
          norm("layer_norm", dnnl::normalization_flags::use_shift),
          norm("rms_norm", dnnl::normalization_flags::rms_norm),
          channel_norm("group_norm", true, "min_rank = 3\nmax_rank = 5"),
          // Rank 2 has a bug, which shows in another way at each size.
          channel_norm("low_rank.group_norm", true,
                       "max_rank = 3\ndims = { n = [1], num_groups = [1], c = [1, 2] }"),
          channel_norm("batch_norm", false),
          channel_norm("batch_norm_training", false),
          reduction("reduce_sum", algorithm::reduction_sum),
          reduction("reduce_mean", algorithm::reduction_mean),
          reduction("reduce_max", algorithm::reduction_max),
          reduction("reduce_min", algorithm::reduction_min),
          kernel("transpose", "f32 f16 u8", kAnyLayout, transpose),
          kernel("cast", "f32-f16 f32-bf16 f16-f32 bf16-f32 i32-f32 f8e4m3-f32 f8e5m2-f32",
                 kAnyLayout, cast),
          kernel("concat", "f32 u8", kAnyLayout, concat),
          matmul("matmul", kFloats, dnnl::fpmath_mode::strict, ""),
          matmul("int8.matmul", "i8-i32", dnnl::fpmath_mode::strict, int8_weights("b")),
          matmul("fpmath_bf16.matmul", "f32", dnnl::fpmath_mode::bf16,
                 "numerics = { matmul_inputs = 'bf16', flush_subnormals = ['f32', 'bf16'] }"),
          kernel("conv2d", kFloats, "empty = false", convolution),
          kernel("conv1d", kFloats, "empty = false", convolution),
          kernel("conv3d", kFloats, "empty = false", convolution),
          kernel("conv_transpose2d", kFloats, "empty = false", deconvolution),
          kernel("resize", kFloats, kResampling, resample),
          kernel("max_pool2d", "f32 bf16 i8", kPool, max_pool),
          kernel("avg_pool2d", kFloats, kPool, avg_pool),
      }};
  add_quantized_kernels(plugin.kernels);
  return plugin;
}

}  // namespace backend
