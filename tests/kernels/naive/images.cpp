#include <algorithm>
#include <cmath>

#include "convolution_terms.h"
#include "image_terms.h"

namespace naive {
namespace {

void convolve(Tensors in, const AnyTensor& y, const auto& attrs) {
  const AnyTensor& x = in[0];
  const AnyTensor& weight = in[1];
  const ConvolutionTerms terms{x.shape(),     weight.shape(),  attrs.group,
                               attrs.strides, attrs.dilations, attrs.pads};
  with_real(x.dtype, [&]<class R>(R) {
    for (const Index& i : indices(y.shape())) {
      R total = in[2].bytes.present() ? in[2].get<R>({i[1]}) : 0;
      terms.visit(i, [&](const Index& pixel, const Index& tap) {
        total += x.get<R>(pixel) * weight.get<R>(tap);
      });
      y.set(i, total);
    }
  });
}

NAIVE_KERNEL(conv1d)(Tensors in, Tensors out, const auto& attrs) { convolve(in, out[0], attrs); };
NAIVE_KERNEL(conv3d)(Tensors in, Tensors out, const auto& attrs) { convolve(in, out[0], attrs); };

// It has the products of the convolution that goes from its result to its input.
NAIVE_KERNEL(conv_transpose2d)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const AnyTensor& weight = in[1];
  const AnyTensor& y = out[0];
  const ConvolutionTerms terms{y.shape(),     weight.shape(),  attrs.group,
                               attrs.strides, attrs.dilations, attrs.pads};
  with_real(x.dtype, [&]<class R>(R) {
    std::vector<R> totals(y.shape().product());
    const Tensor<R> sums(totals.data(), y.shape());
    for (const Index& i : indices(x.shape()))
      terms.visit(i, [&](const Index& pixel, const Index& tap) {
        sums[pixel] += x.get<R>(i) * weight.get<R>(tap);
      });
    for (const Index& i : indices(y.shape()))
      y.set(i, in[2].bytes.present() ? sums[i] + in[2].get<R>({i[1]}) : sums[i]);
  });
};

NAIVE_KERNEL(adaptive_avg_pool2d)(Tensors in, Tensors out) {
  with_real(in[0].dtype, [&]<class R>(R) {
    for (const Index& i : indices(out[0].shape())) {
      R total = 0;
      const int64_t count = visit_bin(in[0].shape(), out[0].shape(), i,
                                      [&](const Index& pixel) { total += in[0].get<R>(pixel); });
      out[0].set(i, total / static_cast<R>(count));
    }
  });
};

NAIVE_KERNEL(adaptive_max_pool2d)(Tensors in, Tensors out) {
  for (const Index& i : indices(out[0].shape())) {
    double peak = -HUGE_VAL;
    visit_bin(in[0].shape(), out[0].shape(), i, [&](const Index& pixel) {
      const auto value = in[0].get<double>(pixel);
      if (value > peak || std::isnan(value)) peak = value;
    });
    out[0].set(i, peak);
  }
};

/// One place of a line of `extent` pixels, which `pixel` reads.
template <class R>
R resampled(const Attrs<"resize">& attrs, int64_t place, int64_t extent, int64_t size,
            const auto& pixel) {
  const Taps<R> taps(attrs, place, extent, size);
  const R first = pixel(taps.sources[0]);
  if (taps.count == 1) return first;
  if (taps.count == 2) return first + taps.weights[1] * (pixel(taps.sources[1]) - first);
  R total = taps.weights[0] * first;
  for (int i = 1; i < taps.count; ++i) total += taps.weights[i] * pixel(taps.sources[i]);
  return total;
}

NAIVE_KERNEL(resize)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const AnyTensor& y = out[0];
  with_real(x.dtype, [&]<class R>(R) {
    for (const Index& i : indices(y.shape())) {
      y.set(i, resampled<R>(attrs, i[2], x.shape(2), y.shape(2), [&](int64_t row) {
              return resampled<R>(attrs, i[3], x.shape(3), y.shape(3), [&](int64_t column) {
                return x.get<R>({i[0], i[1], row, column});
              });
            }));
    }
  });
};

}  // namespace
}  // namespace naive
