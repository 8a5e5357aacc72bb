#include <algorithm>

#include "../../../backends/demo/kernels.h"
#include "any_type.h"

namespace naive {
namespace {

void copy_all(const Tensor<std::byte>& from, const AnyTensor& to) {
  if (from.shape() != to.shape()) throw std::logic_error("expected " + to_string(from.shape()));
  for (const Index& i : indices(to.shape())) to.copy(i, from[i]);
}

/// Tensor::slice shares its clamping with the operator, so this spells out ONNX's own rule.
Tensor<std::byte> sliced(const Tensor<std::byte>& x, int64_t axis, int64_t start, int64_t end,
                         int64_t step) {
  const int64_t extent = x.shape(axis);
  if (extent == 0) return x;
  if (start < 0) start += extent;
  if (end < 0) end += extent;
  start = std::clamp<int64_t>(start, 0, step > 0 ? extent : extent - 1);
  end = step > 0 ? std::clamp<int64_t>(end, 0, extent) : std::clamp<int64_t>(end, -1, extent - 1);
  int64_t count = 0;
  for (int64_t i = start; step > 0 ? i < end : i > end; i += step) ++count;
  return {x.data() + start * x.stride(axis), x.shape().with(axis, count),
          x.strides().with(axis, x.stride(axis) * step)};
}

NAIVE_KERNEL(slice)(Tensors in, Tensors out, const auto& attrs) {
  Tensor<std::byte> x = in[0].bytes;
  for (int i = 0; i < attrs.axes.rank(); ++i)
    x = sliced(x, attrs.axes[i], attrs.starts[i], attrs.ends[i], attrs.steps[i]);
  copy_all(x, out[0]);
};

NAIVE_KERNEL(transpose)(Tensors in, Tensors out, const auto& attrs) {
  copy_all(in[0].bytes.transpose(attrs.perm), out[0]);
};

NAIVE_KERNEL(pad)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  for (const Index& i : indices(out[0].shape())) {
    Index source = i;
    for (int axis = 0; axis < x.rank(); ++axis)
      source[axis] = demo::unpadded(attrs.mode, i[axis] - attrs.pads[axis], x.shape(axis));
    std::ranges::count(source, -1) > 0 ? out[0].set(i, attrs.value)
                                       : out[0].copy(i, x.bytes[source]);
  }
};

NAIVE_KERNEL(concat)(Tensors parts, Tensors out, const auto& attrs) {
  int64_t first = 0;
  for (const AnyTensor& part : parts) {
    for (const Index& i : indices(part.shape()))
      out[0].copy(i.with(attrs.axis, first + i[attrs.axis]), part.bytes[i]);
    first += part.shape(attrs.axis);
  }
  report_shape(parts[0].shape().with(attrs.axis, first));
};

NAIVE_KERNEL(split)(Tensors in, Tensors parts, const auto& attrs) {
  int64_t first = 0;
  for (int part = 0; part < attrs.split.rank(); first += attrs.split[part++])
    copy_all(sliced(in[0].bytes, attrs.axis, first, first + attrs.split[part], 1), parts[part]);
};

NAIVE_KERNEL(gather)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const int axis = normalize_axis(attrs.axis, x.rank());
  const int after = axis + in[1].rank();
  for (const Index& i : indices(out[0].shape())) {
    const auto pick = in[1].get<int64_t>(i.range(axis, after));
    const Index along{pick < 0 ? pick + x.shape(axis) : pick};
    out[0].copy(i, x.bytes[i.range(0, axis) + along + i.range(after, i.rank())]);
  }
};

NAIVE_KERNEL(expand)(Tensors in, Tensors out, const auto& attrs) {
  copy_all(in[0].bytes.broadcast_to(broadcast_shapes(attrs.shape, in[0].shape())), out[0]);
};

NAIVE_KERNEL(tile)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] *= attrs.repeats[axis];
  report_shape(shape);
  for (const Index& i : indices(out[0].shape())) {
    Index source = i;
    for (int axis = 0; axis < x.rank(); ++axis) source[axis] %= x.shape(axis);
    out[0].copy(i, x.bytes[source]);
  }
};

NAIVE_KERNEL(where, .in_place = true)(Tensors in, Tensors out) {
  const Shape& shape = out[0].shape();
  const AnyTensor condition = in[0].broadcast_to(shape);
  const AnyTensor a = in[1].broadcast_to(shape);
  const AnyTensor b = in[2].broadcast_to(shape);
  for (const Index& i : indices(shape)) out[0].copy(i, (condition.get<bool>(i) ? a : b).bytes[i]);
};

NAIVE_KERNEL(depth_to_space)(Tensors in, Tensors out, const auto& attrs) {
  const int64_t block = attrs.blocksize;
  const bool is_depth_first = attrs.mode == "DCR";
  for (const Index& i : indices(out[0].shape())) {
    const int64_t within = i[2] % block * block + i[3] % block;
    const int64_t channel =
        is_depth_first ? within * out[0].shape(1) + i[1] : i[1] * block * block + within;
    out[0].copy(i, in[0].bytes(i[0], channel, i[2] / block, i[3] / block));
  }
};

}  // namespace
}  // namespace naive
