#pragma once

// Which pixels the pools and resize read, for their forward and backward kernels.

#include <algorithm>
#include <cmath>

#include "any_type.h"

namespace naive {

/// A window that slides over the last two axes of an image.
struct Window {
  Shape image;
  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims pads;

  /// Tells opfuzz how many places the window has, by trying one after the other.
  void report_places(int64_t channels, bool ceil_mode) const {
    Shape shape{image[0], channels, 0, 0};
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t extent = image[2 + axis];
      const int64_t overhang = ceil_mode ? strides[axis] - 1 : 0;
      for (int64_t start = -pads[axis];
           start + (kernel[axis] - 1) * dilations[axis] < extent + pads[2 + axis] + overhang &&
           (!ceil_mode || start < extent);
           start += strides[axis]) {
        ++shape[2 + axis];
      }
    }
    report_shape(shape);
  }

  /// Calls `visit(tap, source)` for each tap inside the image. Returns how many taps lie inside
  /// the image or its padding.
  template <class Visitor>
  int64_t visit_taps(const Index& place, const Visitor& visit) const {
    int64_t padded_taps = 0;
    Index source = place;
    for (const Index& tap : indices(kernel)) {
      const int64_t row = source[2] = place[2] * strides[0] + tap[0] * dilations[0] - pads[0];
      const int64_t column = source[3] = place[3] * strides[1] + tap[1] * dilations[1] - pads[1];
      if (row < image[2] + pads[2] && column < image[3] + pads[3]) ++padded_taps;
      if (row >= 0 && row < image[2] && column >= 0 && column < image[3]) visit(tap, source);
    }
    return padded_taps;
  }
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

/// The pixels that one place of a resized line is made of.
template <class R>
struct Taps {
  Taps(const auto& attrs, int64_t place, int64_t extent, int64_t size) {
    const auto add = [&](R at, R weight) {
      sources[count] = std::clamp<int64_t>(static_cast<int64_t>(at), 0, extent - 1);
      weights[count++] = weight;
    };
    const R at = source_coordinate<R>(attrs.coordinate_transformation_mode, place, extent, size);
    const R left = std::floor(at);
    const R t = at - left;
    if (attrs.mode == "nearest") {
      add(rounded(attrs.nearest_mode, at), 1);
    } else if (attrs.mode == "linear") {
      add(left, 1 - t);
      add(left + 1, t);
    } else {
      const auto a = static_cast<R>(attrs.cubic_coeff_a);
      const auto near = [&](R d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
      const auto far = [&](R d) { return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a; };
      add(left - 1, far(t + 1));
      add(left, near(t));
      add(left + 1, near(1 - t));
      add(left + 2, far(2 - t));
    }
  }

  int count = 0;
  std::array<int64_t, 4> sources{};
  std::array<R, 4> weights{};
};

}  // namespace naive
