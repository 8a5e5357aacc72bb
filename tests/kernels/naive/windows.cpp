#include <cmath>

#include "image_terms.h"

namespace naive {
namespace {

NAIVE_KERNEL(conv2d)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const AnyTensor& weight = in[1];
  const Window window{x.shape(), weight.shape().range(2, 4), attrs.strides, attrs.dilations,
                      attrs.pads};
  window.report_places(weight.shape(0), false);
  with_number<uint64_t>(x.dtype, [&]<class Number>(Number) {
    for (const Index& i : indices(out[0].shape())) {
      const int64_t first_channel = i[1] / (weight.shape(0) / attrs.group) * weight.shape(1);
      Number total = 0;
      window.visit_taps(i, [&](const Index& tap, Index source) {
        for (Index at{i[1], 0, tap[0], tap[1]}; at[1] < weight.shape(1); ++at[1]) {
          source[1] = first_channel + at[1];
          total += x.get<Number>(source) * weight.get<Number>(at);
        }
      });
      out[0].set(i, in[2].bytes.present() ? total + in[2].get<Number>({i[1]}) : total);
      // An integer wraps before it is clamped.
      out[0].set(i, clamped(out[0].get<double>(i), attrs));
    }
  });
};

NAIVE_KERNEL(max_pool2d)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const Window window{x.shape(), attrs.kernel_shape, attrs.strides, attrs.dilations, attrs.pads};
  window.report_places(x.shape(1), attrs.ceil_mode);
  for (const Index& i : indices(out[0].shape())) {
    double peak = -HUGE_VAL;
    window.visit_taps(i, [&](const Index&, const Index& source) {
      const auto value = x.get<double>(source);
      if (value > peak || std::isnan(value)) peak = value;
    });
    out[0].set(i, clamped(peak, attrs));
  }
};

NAIVE_KERNEL(avg_pool2d)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const Window window{x.shape(), attrs.kernel_shape, attrs.strides, {1, 1}, attrs.pads};
  window.report_places(x.shape(1), attrs.ceil_mode);
  with_real(x.dtype, [&]<class R>(R) {
    for (const Index& i : indices(out[0].shape())) {
      R total = 0;
      int64_t taps = 0;
      const int64_t padded_taps = window.visit_taps(i, [&](const Index&, const Index& source) {
        total += x.get<R>(source);
        ++taps;
      });
      out[0].set(
          i, clamped(total / static_cast<R>(attrs.count_include_pad ? padded_taps : taps), attrs));
    }
  });
};

}  // namespace
}  // namespace naive
