// The quantized operators, under the float scheme.

#include <algorithm>
#include <cmath>

#include "any_type.h"

namespace naive {
namespace {

/// One entry of a scale or a zero point, which may have one for the whole tensor.
template <class Number>
Number entry(const AnyTensor& values, int64_t channel) {
  return values.get<Number>(values.rank() == 0 ? Index{} : Index{channel});
}

/// Three inputs: levels, a scale and a zero point.
struct Quantized {
  Quantized(Tensors in, size_t first)
      : levels(in[first]), scales(in[first + 1]), points(in[first + 2]) {}

  int64_t centred(const Index& index, int64_t channel = 0) const {
    return levels.get<int>(index) - entry<int>(points, channel);
  }
  float scale(int64_t channel = 0) const { return entry<float>(scales, channel); }
  float real(const Index& index) const { return static_cast<float>(centred(index)) * scale(); }
  Quantized broadcast_to(const Shape& shape) const {
    Quantized wider = *this;
    wider.levels = levels.broadcast_to(shape);
    return wider;
  }

  AnyTensor levels;
  AnyTensor scales;
  AnyTensor points;
};

struct Result {
  /// `first` is the position of its scale.
  Result(Tensors in, size_t first, Tensors out, const auto& attrs)
      : y(out[0]),
        scale(in[first].get<float>({})),
        point(in[first + 1].get<float>({})),
        low(attrs.min),
        high(attrs.max) {}

  void set_steps(const Index& index, float steps) const {
    y.set(index, static_cast<int>(std::clamp<double>(std::rint(steps) + point, low, high)));
  }
  void set_total(const Index& index, int64_t total, float unit) const {
    set_steps(index, static_cast<float>(total) * (unit / scale));
  }
  void set_real(const Index& index, float value) const { set_steps(index, value / scale); }

  const AnyTensor& y;
  float scale;
  float point;
  double low;
  double high;
};

int64_t bias_at(const AnyTensor& bias, int64_t channel) {
  return bias.bytes.present() ? bias.get<int>({channel}) : 0;
}

NAIVE_KERNEL(qlinear_matmul)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 6, out, attrs);
  const Shape& shape = result.y.shape();
  const int64_t k = in[0].shape(-1);
  const Quantized a = Quantized(in, 0).broadcast_to(shape.with(-1, k));
  const Quantized b = Quantized(in, 3).broadcast_to(shape.with(-2, k));
  for (const Index& i : indices(shape)) {
    int64_t total = 0;
    for (int64_t t = 0; t < k; ++t)
      total += a.centred(i.with(-1, t), i[-2]) * b.centred(i.with(-2, t), i[-1]);
    result.set_total(i, total, a.scale(i[-2]) * b.scale(i[-1]));
  }
};

NAIVE_KERNEL(qlinear_gemm)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 6, out, attrs);
  const Quantized x(in, 0);
  const Quantized w(in, 3);
  for (const Index& i : indices(result.y.shape())) {
    int64_t total = bias_at(in[8], i[1]);
    for (int64_t t = 0; t < x.levels.shape(1); ++t)
      total += x.centred({i[0], t}, i[0]) * w.centred({i[1], t}, i[1]);
    result.set_total(i, total, x.scale(i[0]) * w.scale(i[1]));
  }
};

bool is_inside(const AnyTensor& x, int64_t row, int64_t column) {
  return row >= 0 && row < x.shape(2) && column >= 0 && column < x.shape(3);
}

NAIVE_KERNEL(qlinear_conv2d)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 6, out, attrs);
  const Quantized x(in, 0);
  const Quantized w(in, 3);
  const Shape& filters = w.levels.shape();
  for (const Index& i : indices(result.y.shape())) {
    int64_t total = bias_at(in[8], i[1]);
    const int64_t first = i[1] / (filters[0] / attrs.group) * filters[1];
    for (const Index& tap : indices(filters.without(0))) {
      const int64_t row = i[2] * attrs.strides[0] + tap[1] * attrs.dilations[0] - attrs.pads[0];
      const int64_t column = i[3] * attrs.strides[1] + tap[2] * attrs.dilations[1] - attrs.pads[1];
      if (is_inside(x.levels, row, column))
        total +=
            x.centred({i[0], first + tap[0], row, column}) * w.centred(Index{i[1]} + tap, i[1]);
    }
    result.set_total(i, total, x.scale() * w.scale(i[1]));
  }
};

NAIVE_KERNEL(qlinear_avg_pool2d)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 3, out, attrs);
  const Quantized x(in, 0);
  for (const Index& i : indices(result.y.shape())) {
    float total = 0;
    float count = 0;
    for (const Index& tap : indices(attrs.kernel_shape)) {
      const int64_t row = i[2] * attrs.strides[0] + tap[0] - attrs.pads[0];
      const int64_t column = i[3] * attrs.strides[1] + tap[1] - attrs.pads[1];
      const bool is_padding =
          row < x.levels.shape(2) + attrs.pads[2] && column < x.levels.shape(3) + attrs.pads[3];
      if (is_inside(x.levels, row, column)) total += x.real({i[0], i[1], row, column});
      count += is_inside(x.levels, row, column) || (is_padding && attrs.count_include_pad) ? 1 : 0;
    }
    result.set_real(i, total / count);
  }
};

NAIVE_KERNEL(qlinear_mean)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 3, out, attrs);
  const Quantized x(in, 0);
  Shape kept = x.levels.shape();
  Shape reduced = Shape::filled(kept.rank(), 1);
  for (const int64_t axis : attrs.axes) std::swap(kept[axis], reduced[axis]);
  for (int64_t position = 0; const Index& row : indices(kept)) {
    int64_t total = 0;
    for (Index i : indices(reduced)) {
      for (int axis = 0; axis < i.rank(); ++axis) i[axis] += row[axis];
      total += x.centred(i);
    }
    result.set_total(unravel(position++, result.y.shape()), total,
                     x.scale() / static_cast<float>(reduced.product()));
  }
};

void for_each_pair(Tensors in, const Result& result, const auto& set) {
  const Quantized a = Quantized(in, 0).broadcast_to(result.y.shape());
  const Quantized b = Quantized(in, 3).broadcast_to(result.y.shape());
  for (const Index& i : indices(result.y.shape())) set(result, i, a, b);
}

#define PAIRWISE(op, body)                                                                      \
  NAIVE_KERNEL(op)(Tensors in, Tensors out, const auto& attrs) {                                \
    for_each_pair(                                                                              \
        in, Result(in, 6, out, attrs),                                                          \
        [](const Result& y, const Index& i, const Quantized& a, const Quantized& b) { body; }); \
  }

PAIRWISE(qlinear_add, y.set_real(i, a.real(i) + b.real(i)));
PAIRWISE(qlinear_sub, y.set_real(i, a.real(i) - b.real(i)));
PAIRWISE(qlinear_mul, y.set_real(i, a.real(i) * b.real(i)));
PAIRWISE(qlinear_prelu, y.set_real(i, a.real(i) * (a.real(i) < 0 ? b.real(i) : 1)));

NAIVE_KERNEL(requantize)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 3, out, attrs);
  const Quantized x(in, 0);
  for (const Index& i : indices(result.y.shape())) result.set_total(i, x.centred(i), x.scale());
};

float activated(std::string_view function, float x, float alpha) {
  if (function == "sigmoid") return 1 / (1 + std::exp(-x));
  if (function == "tanh") return std::tanh(x);
  if (function == "silu") return x / (1 + std::exp(-x));
  if (function == "gelu") return 0.5F * x * (1 + std::erf(x / std::sqrt(2.0F)));
  if (function == "gelu_tanh")
    return 0.5F * x * (1 + std::tanh(0.7978845608F * (x + 0.044715F * x * x * x)));
  if (function == "hardswish") return x * std::clamp(x / 6 + 0.5F, 0.0F, 1.0F);
  if (x >= 0) return x;
  return function == "relu" ? 0 : alpha * (function == "elu" ? std::expm1(x) : x);
}

NAIVE_KERNEL(qlinear_activation)(Tensors in, Tensors out, const auto& attrs) {
  const Result result(in, 3, out, attrs);
  const Quantized x(in, 0);
  for (const Index& i : indices(result.y.shape()))
    result.set_real(i, activated(attrs.function, x.real(i), static_cast<float>(attrs.alpha)));
};

NAIVE_KERNEL(qlinear_softmax)(Tensors in, Tensors out, const auto& attrs) {
  const struct {
    double min, max;
  } whole_range{lowest_of(out[0].dtype), format_of(out[0].dtype).max};
  const Result result(in, 3, out, whole_range);
  const Quantized x(in, 0);
  std::vector<float> terms(result.y.shape(attrs.axis));
  for (const Index& row : indices(result.y.shape().with(attrs.axis, terms.empty() ? 0 : 1))) {
    for (int64_t i = 0; i < std::ssize(terms); ++i) terms[i] = x.real(row.with(attrs.axis, i));
    const float peak = std::ranges::max(terms);
    float total = 0;
    for (float& term : terms) total += term = std::exp(term - peak);
    for (int64_t i = 0; i < std::ssize(terms); ++i)
      result.set_real(row.with(attrs.axis, i), terms[i] / total);
  }
};

NAIVE_KERNEL(lookup)(Tensors in, Tensors out) {
  const auto lowest = static_cast<int>(lowest_of(in[0].dtype));
  for (const Index& i : indices(out[0].shape()))
    out[0].copy(i, in[1].bytes(in[0].get<int>(i) - lowest));
};

}  // namespace
}  // namespace naive
