#include <algorithm>
#include <cmath>

#include "convolution_terms.h"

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

/// Calls `visit` with each pixel of the adaptive window at `place`, and returns their number.
int64_t visit_bin(const Shape& image, const Shape& result, const Index& place, const auto& visit) {
  Index first = place;
  Shape size{1, 1, 0, 0};
  for (const int axis : {2, 3}) {
    const auto edge = [&](int64_t at) {
      return static_cast<double>(at * image[axis]) / static_cast<double>(result[axis]);
    };
    first[axis] = static_cast<int64_t>(edge(place[axis]));
    size[axis] = static_cast<int64_t>(std::ceil(edge(place[axis] + 1))) - first[axis];
  }
  for (const Index& i : indices(size))
    visit(Index{place[0], place[1], first[2] + i[2], first[3] + i[3]});
  return size.product();
}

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

template <class R>
R source_coordinate(std::string_view mode, R place, R from, R to) {
  if (mode == "asymmetric") return place * (from / to);
  if (mode == "align_corners") return to == 1 ? 0 : place * ((from - 1) / (to - 1));
  return to == 1 && mode == "pytorch_half_pixel" ? 0 : (place + R{0.5}) * (from / to) - R{0.5};
}

template <class R>
R rounded(std::string_view mode, R at) {
  if (mode == "floor" || mode == "ceil") return mode == "floor" ? std::floor(at) : std::ceil(at);
  if (at - std::floor(at) != R{0.5}) return std::round(at);
  return mode == "round_prefer_floor" ? std::floor(at) : std::ceil(at);
}

/// One place of a line of `extent` pixels, which `pixel` reads.
template <class R>
R resampled(const Attrs<"resize">& attrs, int64_t place, int64_t extent, int64_t size,
            const auto& pixel) {
  const auto read = [&](R at) {
    return pixel(std::clamp<int64_t>(static_cast<int64_t>(at), 0, extent - 1));
  };
  const R at = source_coordinate<R>(attrs.coordinate_transformation_mode, place, extent, size);
  if (attrs.mode == "nearest") return read(rounded(attrs.nearest_mode, at));
  const R left = std::floor(at);
  const R t = at - left;
  if (attrs.mode == "linear") return read(left) + t * (read(left + 1) - read(left));
  const auto a = static_cast<R>(attrs.cubic_coeff_a);
  const auto near = [&](R d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
  const auto far = [&](R d) { return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a; };
  return far(t + 1) * read(left - 1) + near(t) * read(left) + near(1 - t) * read(left + 1) +
         far(2 - t) * read(left + 2);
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
