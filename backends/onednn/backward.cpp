#include "backward.h"

#include "intermediates.h"
#include "product.h"

namespace backend {
namespace {

using dnnl::algorithm;
using dnnl::normalization_flags;

constexpr const char* kFloats = "f32 bf16";

/// The first input, the saved result, and the gradients of both, at one rank.
struct Pass {
  explicit Pass(const Call& call, int min_rank = 1)
      : x(add(DNNL_ARG_SRC, call.inputs[0], min_rank)),
        y(add(DNNL_ARG_DST, call.inputs[call.inputs.size() - 2], min_rank)),
        grad_y(add(DNNL_ARG_DIFF_DST, call.inputs.back(), min_rank)),
        grad_x(add(DNNL_ARG_DIFF_SRC, call.outputs[0], min_rank)) {}

  memory::desc add(int argument, const Operand& operand, int min_rank = 1) {
    return (arguments[argument] = memory_of(operand, min_rank)).get_desc();
  }

  /// Runs the forward pass, for the statistics or the places of maxima that it keeps.
  void keep_from(const dnnl::primitive_desc& forward) {
    for (const int argument :
         {DNNL_ARG_DST, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE, DNNL_ARG_WORKSPACE}) {
      const memory::desc layout = forward.query_md(dnnl::query::exec_arg_md, argument);
      if (!layout.is_zero())
        arguments[argument] = memory(layout, cpu(), kept.allocate(layout.get_size()));
    }
    execute(dnnl::primitive(forward), arguments);
    kept.check_margins();
  }

  Arguments arguments;
  Intermediates kept;
  memory::desc x;
  memory::desc y;
  memory::desc grad_y;
  memory::desc grad_x;
};

void run_eltwise(const Call& call, algorithm kind, double alpha = 0, double beta = 0) {
  const Pass io(call);
  const auto a = static_cast<float>(alpha);
  const auto b = static_cast<float>(beta);
  const dnnl::eltwise_forward::primitive_desc hint(cpu(), kTraining, kind, io.x, io.y, a, b);
  run<dnnl::eltwise_backward>(io.arguments, kind, io.grad_x, io.grad_y, io.x, a, b, hint);
}

Kernel eltwise(const char* name, algorithm kind, double alpha = 0, double beta = 0) {
  return kernel(name, kFloats, "", [=](const Call& call) { run_eltwise(call, kind, alpha, beta); });
}

Kernel eltwise_with_alpha(const char* name, algorithm kind) {
  return kernel(name, kFloats, "",
                [=](const Call& call) { run_eltwise(call, kind, call.real("alpha")); });
}

void gelu(const Call& call) {
  run_eltwise(call, call.text("approximate") == "tanh" ? algorithm::eltwise_gelu_tanh
                                                       : algorithm::eltwise_gelu_erf);
}

void clip(const Call& call) {
  run_eltwise(call, algorithm::eltwise_clip, call.real("min"), call.real("max"));
}

void hardsigmoid(const Call& call) {
  run_eltwise(call, algorithm::eltwise_hardsigmoid, call.real("alpha"), call.real("beta"));
}

void prelu(const Call& call) {
  Pass io(call);
  const memory::desc slope = io.add(DNNL_ARG_WEIGHTS, call.inputs[1], io.x.get_ndims());
  const memory::desc grad_slope = io.add(DNNL_ARG_DIFF_WEIGHTS, call.outputs[1], io.x.get_ndims());
  const dnnl::prelu_forward::primitive_desc hint(cpu(), kTraining, io.x, slope, io.y);
  run<dnnl::prelu_backward>(io.arguments, io.x, slope, io.grad_x, grad_slope, io.grad_y, hint);
}

Kernel softmax(const char* name, algorithm kind) {
  return kernel(name, kFloats, "", [=](const Call& call) {
    const Pass io(call);
    const dnnl::softmax_forward::primitive_desc hint(cpu(), kTraining, kind, io.x, io.y,
                                                     call.axis());
    run<dnnl::softmax_backward>(io.arguments, kind, io.grad_x, io.grad_y, io.y, call.axis(), hint);
  });
}

/// A norm's pass, with its scale and any bias.
struct NormPass : Pass {
  explicit NormPass(const Call& call)
      : Pass(call, 2), epsilon(static_cast<float>(call.real("epsilon"))) {
    add(DNNL_ARG_SCALE, call.inputs[1]);
    add(DNNL_ARG_DIFF_SCALE, call.outputs[1]);
    if (call.outputs.size() == 2) return;
    add(DNNL_ARG_SHIFT, call.inputs[2]);
    add(DNNL_ARG_DIFF_SHIFT, call.outputs[2]);
    flags = flags | normalization_flags::use_shift;
  }

  float epsilon;
  normalization_flags flags = normalization_flags::use_scale;
};

Kernel row_norm(const char* name, normalization_flags kind) {
  return kernel(name, "f32", "empty = false\nattributes.axis = [-1]", [=](const Call& call) {
    NormPass io(call);
    const dnnl::layer_normalization_forward::primitive_desc forward(cpu(), kTraining, io.x, io.y,
                                                                    io.epsilon, io.flags | kind);
    io.keep_from(forward);
    run<dnnl::layer_normalization_backward>(io.arguments, dnnl::prop_kind::backward, io.grad_x,
                                            io.grad_y, io.x, io.epsilon, io.flags | kind, forward);
  });
}

void group_norm(const Call& call) {
  NormPass io(call);
  const int64_t groups = call.integer("num_groups");
  const dnnl::group_normalization_forward::primitive_desc forward(cpu(), kTraining, io.x, io.y,
                                                                  groups, io.epsilon, io.flags);
  io.keep_from(forward);
  run<dnnl::group_normalization_backward>(io.arguments, dnnl::prop_kind::backward, io.grad_x,
                                          io.grad_y, io.x, groups, io.epsilon, io.flags, forward);
}

void batch_norm(const Call& call) {
  NormPass io(call);
  const dnnl::batch_normalization_forward::primitive_desc forward(cpu(), kTraining, io.x, io.y,
                                                                  io.epsilon, io.flags);
  io.keep_from(forward);
  run<dnnl::batch_normalization_backward>(io.arguments, dnnl::prop_kind::backward, io.grad_x,
                                          io.grad_y, io.x, io.epsilon, io.flags, forward);
}

void run_pool(const Call& call, algorithm kind, const Dims& dilations) {
  Pass io(call);
  const memory::dims strides = dims_of(call.ints("strides"));
  const memory::dims taps = dims_of(call.ints("kernel_shape"));
  const memory::dims before = dims_of(call.ints("pads").range(0, 2));
  const memory::dims after = dims_of(call.ints("pads").range(2, 4));
  const dnnl::pooling_forward::primitive_desc forward(cpu(), kTraining, kind, io.x, io.y, strides,
                                                      taps, gaps(dilations), before, after);
  if (kind == algorithm::pooling_max) io.keep_from(forward);
  run<dnnl::pooling_backward>(io.arguments, kind, io.grad_x, io.grad_y, strides, taps,
                              gaps(dilations), before, after, forward);
}

void max_pool(const Call& call) { run_pool(call, algorithm::pooling_max, call.ints("dilations")); }

void avg_pool(const Call& call) {
  run_pool(call,
           call.integer("count_include_pad") != 0 ? algorithm::pooling_avg_include_padding
                                                  : algorithm::pooling_avg_exclude_padding,
           {1, 1});
}

void resample(const Call& call) {
  const Pass io(call);
  const algorithm kind =
      call.text("mode") == "nearest" ? algorithm::resampling_nearest : algorithm::resampling_linear;
  const dnnl::resampling_forward::primitive_desc hint(cpu(), kTraining, kind, io.x, io.y);
  run<dnnl::resampling_backward>(io.arguments, kind, io.grad_x, io.grad_y, hint);
}

Kernel convolution(const char* name, bool is_transposed = false) {
  return kernel(name, kFloats, "empty = false", [=](const Call& call) {
    Pass io(call);
    const auto filters = [&](const Operand& operand) {
      return is_transposed ? turned_filters(call, operand) : grouped_filters(call, operand);
    };
    io.arguments[DNNL_ARG_WEIGHTS] = filters(call.inputs[1]);
    io.arguments[DNNL_ARG_DIFF_WEIGHTS] = filters(call.outputs[1]);
    if (call.inputs[2].present) io.add(DNNL_ARG_DIFF_BIAS, call.outputs[2]);
    const Product product(io.arguments, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST,
                                         DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS});
    is_transposed ? product.deconvolve_backward(call) : product.convolve_backward(call);
  });
}

}  // namespace

void add_backward_kernels(std::vector<Kernel>& kernels) {
  using enum algorithm;
  kernels.insert(
      kernels.end(),
      {
          eltwise("abs_backward", eltwise_abs),
          eltwise("sqrt_backward", eltwise_sqrt),
          eltwise("exp_backward", eltwise_exp_use_dst_for_bwd),
          eltwise("log_backward", eltwise_log),
          eltwise("tanh_backward", eltwise_tanh),
          eltwise("relu_backward", eltwise_relu),
          eltwise("sigmoid_backward", eltwise_logistic_use_dst_for_bwd),
          eltwise("silu_backward", eltwise_swish, 1),
          eltwise("softplus_backward", eltwise_soft_relu, 1),
          eltwise("hardswish_backward", eltwise_hardswish, 1.0 / 6, 0.5),
          eltwise("mish_backward", eltwise_mish),
          eltwise("log_sigmoid_backward", eltwise_soft_relu, -1),
          eltwise_with_alpha("leaky_relu_backward", eltwise_relu),
          eltwise_with_alpha("elu_backward", eltwise_elu),
          kernel("gelu_backward", kFloats, "", gelu),
          kernel("clip_backward", kFloats, "", clip),
          kernel("hardsigmoid_backward", kFloats, "", hardsigmoid),
          kernel("prelu_backward", kFloats, "empty = false\nmax_rank = 5", prelu),
          softmax("softmax_backward", softmax_accurate),
          softmax("log_softmax_backward", softmax_log),
          row_norm("layer_norm_backward", normalization_flags::none),
          row_norm("rms_norm_backward", normalization_flags::rms_norm),
          kernel("group_norm_backward", "f32", "empty = false\nmin_rank = 3\nmax_rank = 5",
                 group_norm),
          kernel("batch_norm_training_backward", "f32", "empty = false\nmax_rank = 5", batch_norm),
          kernel("max_pool2d_backward", kFloats, kPool, max_pool),
          kernel("avg_pool2d_backward", kFloats, kPool, avg_pool),
          // On longer axes, rounding gives some terms to the wrong pixel.
          kernel("resize_backward", kFloats,
                 std::string("dims = { h.max = 512, w.max = 512 }\n") + kResampling, resample),
          convolution("conv1d_backward"),
          convolution("conv2d_backward"),
          convolution("conv3d_backward"),
          convolution("conv_transpose2d_backward", true),
      });
}

}  // namespace backend
