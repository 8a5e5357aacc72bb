// Operators that indices, a diagonal or labels steer.

#include "indexing.h"

#include <cmath>

namespace naive {
namespace {

NAIVE_KERNEL(gather_elements)(Tensors in, Tensors out, const auto& attrs) {
  for (const Index& i : indices(in[1].shape()))
    out[0].copy(i, in[0].bytes[named_by(in[1], i, attrs.axis, in[0].shape(attrs.axis))]);
};

template <class Number>
Number reduced(std::string_view reduction, Number a, Number b) {
  if (reduction == "max") return a > b || std::isnan(a) ? a : b;
  if (reduction == "min") return a < b || std::isnan(a) ? a : b;
  using Wrapping = std::conditional_t<std::is_integral_v<Number>, uint64_t, Number>;
  const auto left = static_cast<Wrapping>(a);
  const auto right = static_cast<Wrapping>(b);
  return static_cast<Number>(reduction == "add" ? left + right : left * right);
}

NAIVE_KERNEL(scatter)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const auto place = [&](const Index& i) {
    return named_by(in[1], i, attrs.axis, x.shape(attrs.axis));
  };
  if (attrs.reduction == "none") {
    for (const Index& i : indices(x.shape())) out[0].copy(i, x.bytes[i]);
    for (const Index& i : indices(in[1].shape())) out[0].copy(place(i), in[2].bytes[i]);
    return;
  }
  with_number<int64_t>(x.dtype, [&]<class Number>(Number) {
    std::vector<Number> memory(x.shape().product());
    const Tensor<Number> totals(memory.data(), x.shape());
    for (const Index& i : indices(x.shape())) totals[i] = x.get<Number>(i);
    for (const Index& i : indices(in[1].shape()))
      totals[place(i)] = reduced(attrs.reduction, totals[place(i)], in[2].get<Number>(i));
    for (const Index& i : indices(x.shape())) out[0].set(i, totals[i]);
  });
};

NAIVE_KERNEL(trilu, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  for (const Index& i : indices(in[0].shape())) {
    const bool is_kept = attrs.upper ? i[-1] >= i[-2] + attrs.k : i[-1] <= i[-2] + attrs.k;
    is_kept ? out[0].copy(i, in[0].bytes[i]) : out[0].set(i, 0.0F);
  }
};

NAIVE_KERNEL(einsum)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& y = out[0];
  const bool has_b = in[1].bytes.present();
  const Loops loops(attrs.equation, {&in[0], &in[1], &y});
  if (!has_b && loops.extents.rank() == y.rank()) {
    for (const Index& i : indices(loops.extents))
      y.copy(i.permuted(loops.of[2]), in[0].bytes[i.permuted(loops.of[0])]);
    return;
  }
  with_number<uint64_t>(y.dtype, [&]<class Number>(Number) {
    std::vector<Number> memory(y.shape().product());
    const Tensor<Number> totals(memory.data(), y.shape());
    for (const Index& i : indices(loops.extents))
      totals[i.permuted(loops.of[2])] += in[0].get<Number>(i.permuted(loops.of[0])) *
                                         (has_b ? in[1].get<Number>(i.permuted(loops.of[1])) : 1);
    for (const Index& i : indices(y.shape())) y.set(i, totals[i]);
  });
};

}  // namespace
}  // namespace naive
