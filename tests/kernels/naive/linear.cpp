// Layers whose weights are rows.

#include "any_type.h"

namespace naive {
namespace {

/// y[row, column] = the sum of `term(row, column, t)` over `length`, plus the bias, clamped.
template <class Real>
void sum_terms(const AnyTensor& y, const AnyTensor& bias, int64_t length, const auto& attrs,
               const auto& term) {
  for (const Index& i : indices(y.shape())) {
    Real total = bias.bytes.present() ? bias.get<Real>({i[1]}) : 0;
    for (int64_t t = 0; t < length; ++t) total += term(i[0], i[1], t);
    y.set(i, clamped(total, attrs));
  }
}

NAIVE_KERNEL(linear)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[1].dtype == DType::f64 ? DType::f64 : out[0].dtype, [&]<class Real>(Real) {
    sum_terms<Real>(out[0], in[2], in[0].shape(1), attrs,
                    [&](int64_t row, int64_t column, int64_t t) {
                      return in[0].get<Real>({row, t}) * in[1].get<Real>({column, t});
                    });
  });
};

NAIVE_KERNEL(quantized_linear)(Tensors in, Tensors out, const auto& attrs) {
  const DType dtype = in[1].dtype;
  const float middle = lowest_of(dtype) < 0 ? 0 : static_cast<float>(format_of(dtype).max + 1) / 2;
  sum_terms<float>(out[0], in[4], in[0].shape(1), attrs,
                   [&](int64_t row, int64_t column, int64_t t) {
                     const Index group{column, t / attrs.block};
                     const float point = in[3].bytes.present() ? in[3].get<float>(group) : middle;
                     return in[0].get<float>({row, t}) *
                            ((in[1].get<float>({column, t}) - point) * in[2].get<float>(group));
                   });
};

NAIVE_KERNEL(scaled_matmul)(Tensors in, Tensors out, const auto& attrs) {
  const int64_t blocks = attrs.blocks;
  const int64_t length = blocks * attrs.block;
  const AnyTensor a_scale = in[2].broadcast_to({out[0].shape(0), blocks});
  const AnyTensor b_scale = in[3].broadcast_to({out[0].shape(1) / attrs.panel, blocks});
  sum_terms<float>(out[0], in[4], length, attrs, [&](int64_t row, int64_t column, int64_t t) {
    return in[0].get<float>({row, t}) * in[1].get<float>({column, t}) *
           (a_scale.get<float>({row, t / attrs.block}) *
            b_scale.get<float>({column / attrs.panel, t / attrs.block}));
  });
};

NAIVE_KERNEL(add_sum)(Tensors in, Tensors out, const auto& attrs) {
  const int axis = normalize_axis(attrs.axis, in[0].rank());
  with_number<uint64_t>(out[0].dtype, [&]<class Number>(Number) {
    for (const Index& i : indices(out[0].shape())) {
      Number total = 0;
      for (int64_t t = 0; t < in[0].shape(axis); ++t) {
        const auto term = in[0].get<Number>(i.range(0, axis) + Index{t} + i.range(axis, i.rank()));
        total += attrs.squares ? term * term : term;
      }
      if constexpr (std::is_floating_point_v<Number>) total *= static_cast<Number>(attrs.scale);
      out[0].set(i, in[1].get<Number>(i) + total);
    }
  });
};

}  // namespace
}  // namespace naive
