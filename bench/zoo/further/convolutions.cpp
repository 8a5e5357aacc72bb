// Convolutions of one and three axes, the transposed one, and a backward pass.

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault even_pads("conv1d", "even_kernel_pads_swapped", combination, 3);
FurtherFault depth_stride("conv3d", "depth_dilation_from_height", boundary, 3);
FurtherFault flat_depth("conv3d", "unit_depth_ignores_padding", combination, 2);
FurtherFault blank_edge("conv_transpose2d", "output_padding_stays_zero", boundary, 2,
                        "mila-iqia/myia/pull/338");
FurtherFault no_overlap("conv_transpose2d", "assumes_no_overlap", combination, 4);
Fault undilated("conv1d_backward", "weight_gradient_ignores_dilation", boundary, 5);
Fault unreached("conv1d_backward", "unreached_input_unwritten", memory, 4);
Fault last_batch("conv1d_backward", "bias_gradient_loses_batch_tail", remainder,
                 [](Drawn p) { return 3 * (p.tile + 1) + 2; });

struct Sliding {
  int64_t group;
  Dims strides;
  Dims dilations;
  Dims pads;
};

Sliding sliding_of(const auto& attrs) {
  return {attrs.group, attrs.strides, attrs.dilations, attrs.pads};
}

/// Calls `visit(position in wide, in weight, in narrow)` for each term of a convolution from
/// `wide` to `narrow`. All three are dense.
template <class Visitor>
void for_each_term(const Out& wide, const Out& weight, const Out& narrow, const Sliding& sliding,
                   const Visitor& visit) {
  if (weight.size() == 0) return;
  const int64_t filters = weight.shape(0) / sliding.group;
  const Shape kernel = weight.shape().range(2, weight.rank());
  int64_t result = 0;
  for (const Index& at : narrow.indices()) {
    int64_t tap_position = at[1] * weight.stride(0);
    for (const Index& tap : indices(kernel)) {
      int64_t position =
          at[0] * wide.stride(0) + at[1] / filters * weight.shape(1) * wide.stride(1);
      bool is_inside = true;
      for (int axis = 0; axis < kernel.rank(); ++axis) {
        const int64_t place = at[axis + 2] * sliding.strides[axis] +
                              tap[axis] * sliding.dilations[axis] - sliding.pads[axis];
        is_inside = is_inside && place >= 0 && place < wide.shape(axis + 2);
        position += place * wide.stride(axis + 2);
      }
      for (int64_t c = 0; is_inside && c < weight.shape(1); ++c)
        visit(position + c * wide.stride(1), tap_position + c * weight.stride(1), result);
      ++tap_position;
    }
    ++result;
  }
}

void store_with_bias(Args args, const Floats& y) {
  const Floats bias = load(args, 2);
  for (const Index& at : y.indices()) y[at] += bias.value_or(at[1], 0);
  store(args, y);
}

void convolve(Args args, Sliding sliding) {
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const Floats y = zeros_for(args);
  if (even_pads && sliding.pads[0] + sliding.pads[1] == weight.shape(2) - 1 &&
      weight.shape(2) % 2 == 0)
    sliding.pads[0] = sliding.pads[1];
  if (depth_stride) sliding.dilations[0] = sliding.dilations[1];
  if (flat_depth && weight.shape(2) == 1) sliding.pads[0] = 0;
  for_each_term(x, weight, y, sliding,
                [&](int64_t i, int64_t w, int64_t o) { y[o] += x[i] * weight[w]; });
  store_with_bias(args, y);
}

void conv1d(Args args) { convolve(args, sliding_of(args.attrs<"conv1d">())); }
void conv3d(Args args) { convolve(args, sliding_of(args.attrs<"conv3d">())); }

void conv_transpose2d(Args args) {
  const auto attrs = args.attrs<"conv_transpose2d">();
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const Floats y = zeros_for(args);
  // This test for windows that cannot overlap forgets the dilations.
  const bool overwrites = no_overlap && weight.shape(0) == attrs.group &&
                          weight.shape(2) <= attrs.strides[0] &&
                          weight.shape(3) <= attrs.strides[1];
  for_each_term(y, weight, x, sliding_of(attrs), [&](int64_t o, int64_t w, int64_t i) {
    if (blank_edge && o % y.shape(3) >= y.shape(3) - attrs.output_padding[1]) return;
    y[o] = (overwrites ? 0 : y[o]) + x[i] * weight[w];
  });
  store_with_bias(args, y);
}

void conv1d_backward(Args args) {
  Sliding sliding = sliding_of(args.attrs<"conv1d">());
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const Floats grad_y = load(args, 4);
  const Floats grad_x = zeros_for(args, 0);
  const Floats grad_weight = zeros_for(args, 1);
  const Floats grad_bias({weight.shape(0)});
  for_each_term(x, weight, grad_y, sliding,
                [&](int64_t i, int64_t w, int64_t o) { grad_x[i] += grad_y[o] * weight[w]; });
  if (unreached) {
    const Floats left = left_in(args, 0);
    const int64_t last = (grad_y.shape(2) - 1) * sliding.strides[0] +
                         (weight.shape(2) - 1) * sliding.dilations[0] - sliding.pads[0];
    for (const Index& at : left.indices()) grad_x[at] = at[2] > last ? left[at] : grad_x[at];
  }
  if (undilated) sliding.dilations = {1};
  for_each_term(x, weight, grad_y, sliding,
                [&](int64_t i, int64_t w, int64_t o) { grad_weight[w] += grad_y[o] * x[i]; });
  const int64_t batch = x.shape(0);
  const int64_t summed =
      last_batch && batch > last_batch.tile ? batch - batch % last_batch.tile : batch;
  for (const Index& at : indices(grad_y.shape().with(0, summed))) grad_bias[at[1]] += grad_y[at];
  store(args, grad_x, 0);
  store(args, grad_weight, 1);
  store(args, grad_bias, 2);
}

[[maybe_unused]] const bool added = add_kernels({
    {"conv1d", conv1d},
    {"conv3d", conv3d},
    {"conv_transpose2d", conv_transpose2d},
    {"conv1d_backward", conv1d_backward},
});

}  // namespace
}  // namespace zoo
