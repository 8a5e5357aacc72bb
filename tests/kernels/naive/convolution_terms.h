#pragma once

#include "any_type.h"

namespace naive {

/// A convolution along any number of axes, as the list of its products.
struct ConvolutionTerms {
  Shape image;
  Shape filters;
  int64_t groups;
  Dims strides;
  Dims dilations;
  Dims pads;

  /// Calls `visit(pixel, tap)` for each product of the result's element `place`.
  template <class Visitor>
  void visit(const Index& place, const Visitor& visit) const {
    Index pixel = place;
    for (Index tap : indices(filters.with(0, 1))) {
      tap[0] = place[1];
      pixel[1] = place[1] / (filters[0] / groups) * filters[1] + tap[1];
      bool is_inside = true;
      for (int axis = 2; axis < image.rank(); ++axis) {
        pixel[axis] =
            place[axis] * strides[axis - 2] + tap[axis] * dilations[axis - 2] - pads[axis - 2];
        is_inside = is_inside && pixel[axis] >= 0 && pixel[axis] < image[axis];
      }
      if (is_inside) visit(pixel, tap);
    }
  }
};

}  // namespace naive
