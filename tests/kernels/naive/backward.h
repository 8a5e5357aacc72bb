#pragma once

// What the naive backward kernels share.

#include <algorithm>
#include <cmath>
#include <utility>

#include "any_type.h"

namespace naive {

/// A tensor that is read with the index of a larger one, to which it broadcasts.
inline Index within_shape(const Index& index, const Shape& shape) {
  Index own = index.range(index.rank() - shape.rank(), index.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) own[axis] = shape[axis] == 1 ? 0 : own[axis];
  return own;
}

/// The operands of a backward pass. Gradients start at zero, are summed as `R` in the order of the
/// calls to `add`, and are stored last.
template <class R>
class Backward {
 public:
  Backward(Tensors in, Tensors out) : in_(in), out_(out) {
    for (const AnyTensor& gradient : out) sums_.emplace_back(gradient.shape().product());
  }

  /// Both broadcast.
  R input(size_t position, const Index& index) const {
    return in_[position].template get<R>(within_shape(index, in_[position].shape()));
  }
  void add(size_t output, const Index& index, R term) {
    const Shape& shape = out_[output].shape();
    sums_[output][offset_of(within_shape(index, shape), dense_strides(shape))] += term;
  }
  /// The gradient of the last output that has one.
  R incoming(const Index& index) const { return in_.back().template get<R>(index); }

  void store() const {
    for (size_t output = 0; output < out_.size(); ++output) {
      size_t next = 0;
      for (const Index& i : indices(out_[output].shape()))
        out_[output].set(i, sums_[output][next++]);
    }
  }

 private:
  Tensors in_;
  Tensors out_;
  std::vector<std::vector<R>> sums_;
};

/// Calls `kernel(Backward<R>&)`, with the type in which the `ieee` profile computes.
template <class Kernel>
void backward(Tensors in, Tensors out, const Kernel& kernel) {
  const bool is_wide = std::ranges::count(in, DType::f64, &AnyTensor::dtype) > 0;
  with_real(is_wide ? DType::f64 : DType::f32, [&]<class R>(R) {
    Backward<R> pass(in, out);
    kernel(pass);
    pass.store();
  });
}

/// The incoming gradient, where the saved result shows that a fused clamp let it through.
template <class R>
R past_clamp(const Backward<R>& pass, size_t saved, const Index& i, const auto& attrs) {
  const R y = pass.input(saved, i);
  const bool is_cut =
      (y <= attrs.min && attrs.min > -HUGE_VAL) || (y >= attrs.max && attrs.max < HUGE_VAL);
  return is_cut ? 0 : pass.incoming(i);
}

/// Calls `visit(first, row)` for each row over `axes`: an index with 0 on those axes, and all of
/// the row's indices.
template <class Visitor>
void each_row_of(const Shape& shape, const Dims& axes, const Visitor& visit) {
  Shape outer = shape;
  for (const int64_t axis : axes) outer[axis] = 1;
  std::vector<Index> row;
  for (const Index& first : indices(outer)) {
    row.clear();
    for (const Index& along : indices(shape.permuted(axes))) {
      Index& index = row.emplace_back(first);
      for (int i = 0; i < axes.rank(); ++i) index[axes[i]] = along[i];
    }
    visit(first, row);
  }
}

using Row = const std::vector<Index>&;

/// `spread(pass, row, incoming, saved)` hands one result's gradient out over its row.
template <class Spread>
void of_reduction(Tensors in, Tensors out, const auto& attrs, const Spread& spread) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    int64_t next = 0;
    each_row_of(in[0].shape(), attrs.axes, [&](const Index&, Row row) {
      const Index place = unravel(next++, in[1].shape());
      spread(pass, row, pass.incoming(place), pass.input(1, place));
    });
  });
}

/// `slopes(a, b, y)` gives the derivatives by a and by b.
template <class Slopes>
void of_two(Tensors in, Tensors out, const Slopes& slopes) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[2].shape())) {
      const auto [by_a, by_b] = slopes(pass.input(0, i), pass.input(1, i), pass.input(2, i));
      pass.add(0, i, pass.incoming(i) * by_a);
      pass.add(1, i, pass.incoming(i) * by_b);
    }
  });
}

/// Registers the backward kernel of an operator that only moves elements, from its naive kernel.
bool add_backward_of_movement(const char* op);

}  // namespace naive

/// For a function of one input. The expression is the derivative, in terms of `x`, the saved `y`
/// and `attrs`, which have the type `R`.
#define NAIVE_SLOPE(op, ...)                                                                 \
  NAIVE_KERNEL(op##_backward)(Tensors in, Tensors out, [[maybe_unused]] const auto& attrs) { \
    backward(in, out, [&]<class R>(Backward<R>& pass) {                                      \
      for (const Index& i : indices(in[0].shape())) {                                        \
        [[maybe_unused]] const R x = pass.input(0, i);                                       \
        [[maybe_unused]] const R y = pass.input(1, i);                                       \
        pass.add(0, i, pass.incoming(i) * static_cast<R>(__VA_ARGS__));                      \
      }                                                                                      \
    });                                                                                      \
  }

/// For a function of `a` and `b`. The two expressions are the derivatives by each.
#define NAIVE_SLOPES(op, ...)                                                                \
  NAIVE_KERNEL(op##_backward)(Tensors in, Tensors out, [[maybe_unused]] const auto& attrs) { \
    of_two(in, out,                                                                          \
           [&]<class R>([[maybe_unused]] R a, [[maybe_unused]] R b, [[maybe_unused]] R y) {  \
             return std::pair<R, R>(__VA_ARGS__);                                            \
           });                                                                               \
  }
