// Convolutions, pools and resize.

#include "backward.h"
#include "convolution_terms.h"
#include "image_terms.h"

namespace naive {
namespace {

/// The incoming gradient, past the fused clamp of an operator that has one.
template <class R>
R arriving(const Backward<R>& pass, size_t saved, const Index& i, const auto& attrs) {
  if constexpr (requires { attrs.min; }) {
    return past_clamp(pass, saved, i, attrs);
  } else {
    return pass.incoming(i);
  }
}

constexpr auto kOfConvolution = [](Tensors in, Tensors out, const auto& attrs) {
  const ConvolutionTerms terms{in[0].shape(), in[1].shape(),   attrs.group,
                               attrs.strides, attrs.dilations, attrs.pads};
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[3].shape())) {
      const R g = arriving(pass, 3, i, attrs);
      if (in[2].bytes.present()) pass.add(2, {i[1]}, g);
      terms.visit(i, [&](const Index& pixel, const Index& tap) {
        pass.add(0, pixel, g * in[1].get<R>(tap));
        pass.add(1, tap, g * in[0].get<R>(pixel));
      });
    }
  });
};

NAIVE_KERNEL(conv1d_backward)(Tensors in, Tensors out, const auto& attrs) {
  kOfConvolution(in, out, attrs);
};
NAIVE_KERNEL(conv2d_backward)(Tensors in, Tensors out, const auto& attrs) {
  kOfConvolution(in, out, attrs);
};
NAIVE_KERNEL(conv3d_backward)(Tensors in, Tensors out, const auto& attrs) {
  kOfConvolution(in, out, attrs);
};

NAIVE_KERNEL(conv_transpose2d_backward)(Tensors in, Tensors out, const auto& attrs) {
  const ConvolutionTerms terms{in[3].shape(), in[1].shape(),   attrs.group,
                               attrs.strides, attrs.dilations, attrs.pads};
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[0].shape())) {
      terms.visit(i, [&](const Index& pixel, const Index& tap) {
        const R g = pass.incoming(pixel);
        pass.add(0, i, g * in[1].get<R>(tap));
        pass.add(1, tap, g * in[0].get<R>(i));
      });
    }
    if (!in[2].bytes.present()) return;
    for (const Index& i : indices(in[3].shape())) pass.add(2, {i[1]}, pass.incoming(i));
  });
};

/// `each_pixel(place, visit)` goes over one window. Its first maximum gets the gradient.
void of_max_pool(Tensors in, Tensors out, const auto& attrs, const auto& each_pixel) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) {
      Index best;
      each_pixel(i, [&](const Index& pixel) {
        const R value = in[0].get<R>(pixel);
        if (best.empty() || value > in[0].get<R>(best) || std::isnan(value)) best = pixel;
      });
      pass.add(0, best, arriving(pass, 1, i, attrs));
    }
  });
}

NAIVE_KERNEL(max_pool2d_backward)(Tensors in, Tensors out, const auto& attrs) {
  const Window window{in[0].shape(), attrs.kernel_shape, attrs.strides, attrs.dilations,
                      attrs.pads};
  of_max_pool(in, out, attrs, [&](const Index& place, const auto& visit) {
    window.visit_taps(place, [&](const Index&, const Index& pixel) { visit(pixel); });
  });
};

NAIVE_KERNEL(adaptive_max_pool2d_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_max_pool(in, out, attrs, [&](const Index& place, const auto& visit) {
    visit_bin(in[0].shape(), in[1].shape(), place, visit);
  });
};

NAIVE_KERNEL(avg_pool2d_backward)(Tensors in, Tensors out, const auto& attrs) {
  const Window window{in[0].shape(), attrs.kernel_shape, attrs.strides, {1, 1}, attrs.pads};
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) {
      int64_t taps = 0;
      const int64_t padded_taps = window.visit_taps(i, [&](const Index&, const Index&) { ++taps; });
      const R share = past_clamp(pass, 1, i, attrs) /
                      static_cast<R>(attrs.count_include_pad ? padded_taps : taps);
      window.visit_taps(i, [&](const Index&, const Index& pixel) { pass.add(0, pixel, share); });
    }
  });
};

NAIVE_KERNEL(adaptive_avg_pool2d_backward)(Tensors in, Tensors out) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) {
      const int64_t count = visit_bin(in[0].shape(), in[1].shape(), i, [](const Index&) {});
      const R share = pass.incoming(i) / static_cast<R>(count);
      visit_bin(in[0].shape(), in[1].shape(), i,
                [&](const Index& pixel) { pass.add(0, pixel, share); });
    }
  });
};

NAIVE_KERNEL(resize_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) {
      const Taps<R> rows(attrs, i[2], in[0].shape(2), in[1].shape(2));
      const Taps<R> columns(attrs, i[3], in[0].shape(3), in[1].shape(3));
      const R g = pass.incoming(i);
      for (int row = 0; row < rows.count; ++row) {
        for (int column = 0; column < columns.count; ++column)
          pass.add(0, {i[0], i[1], rows.sources[row], columns.sources[column]},
                   rows.weights[row] * columns.weights[column] * g);
      }
    }
  });
};

}  // namespace
}  // namespace naive
