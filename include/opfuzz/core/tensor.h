#pragma once

#include <opfuzz/core/dtype.h>
#include <opfuzz/core/shape.h>

#include <concepts>

namespace opfuzz {

/// A strided view of rank 0 to 6. Like a span, it owns nothing and is cheap to copy.
template <class T>
class Tensor {
 public:
  using value_type = std::remove_const_t<T>;

  /// An optional input that is absent.
  Tensor() = default;
  Tensor(T* data, const Shape& shape) : Tensor(data, shape, dense_strides(shape)) {}
  Tensor(T* data, const Shape& shape, const Strides& strides)
      : data_(data),
        shape_(shape),
        strides_(strides),
        size_(shape.product()),
        present_(true),
        dense_(are_dense(shape, strides)) {}
  operator Tensor<const T>() const
    requires(!std::is_const_v<T>)
  {
    return present_ ? Tensor<const T>(data_, shape_, strides_) : Tensor<const T>();
  }

  bool present() const { return present_; }
  T* data() const { return data_; }
  /// The same memory as your own type of the same size: `x.template data<__fp16>()`.
  template <class U>
  auto* data() const {
    static_assert(sizeof(U) == sizeof(T), "the two element types must have one size");
    return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const U, U>*>(data_);
  }

  int rank() const { return shape_.rank(); }
  int64_t size() const { return size_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  int64_t shape(int64_t axis) const { return shape_[axis]; }
  int64_t stride(int64_t axis) const { return strides_[axis]; }
  bool is_dense() const { return dense_; }

  T& operator()(std::integral auto... coordinates) const {
    int64_t offset = 0;
    [[maybe_unused]] const int64_t* stride = strides_.data();
    ((offset += static_cast<int64_t>(coordinates) * *stride++), ...);
    return data_[offset];
  }
  T& operator[](const Index& index) const { return data_[offset_of(index, strides_)]; }
  /// The element at a row-major position, whatever the strides.
  T& operator[](std::integral auto position) const {
    return dense_ ? data_[position] : (*this)[unravel(static_cast<int64_t>(position), shape_)];
  }
  IndexRange indices() const { return IndexRange(shape_); }

  /// Bounds may be negative or out of range, as in ONNX's slice.
  Tensor slice(int64_t axis, int64_t start, int64_t end, int64_t step = 1) const {
    const int at = normalize_axis(axis, rank());
    const SliceRange range = slice_range(shape_[at], start, end, step);
    return {data_ + range.first * strides_[at], shape_.with(at, range.count),
            strides_.with(at, strides_[at] * range.step)};
  }
  /// Fixes one coordinate, and drops its axis.
  Tensor select(int64_t axis, int64_t coordinate) const {
    const int at = normalize_axis(axis, rank());
    return {data_ + coordinate * strides_[at], shape_.without(at), strides_.without(at)};
  }
  /// The rank-1 tensor along `axis` that passes through `index`.
  Tensor line(int64_t axis, const Index& index) const {
    return {data_ + offset_of(index.with(axis, 0), strides_), {shape_[axis]}, {strides_[axis]}};
  }
  Tensor transpose(const Dims& order) const {
    require_permutation(order, rank());
    return {data_, shape_.permuted(order), strides_.permuted(order)};
  }
  Tensor broadcast_to(const Shape& target) const {
    return {data_, target, broadcast_strides(shape_, strides_, target)};
  }

 private:
  T* data_ = nullptr;
  Shape shape_;
  Strides strides_;
  int64_t size_ = 0;
  bool present_ = false;
  bool dense_ = false;
};

}  // namespace opfuzz
