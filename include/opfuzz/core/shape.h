#pragma once

#include <opfuzz/core/error.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

namespace opfuzz {

inline constexpr int kMaxRank = 6;

/// A short list of extents, strides or coordinates, held inline.
class Dims {
 public:
  /// Room for a before and an after on each axis.
  static constexpr int kCapacity = 2 * kMaxRank;

  constexpr Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  Dims(std::span<const int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }
  static Dims filled(int rank, int64_t value) {
    Dims dims;
    while (dims.rank() < rank) dims.push_back(value);
    return dims;
  }

  int rank() const { return rank_; }
  size_t size() const { return static_cast<size_t>(rank_); }
  bool empty() const { return rank_ == 0; }
  /// A negative axis counts from the end.
  int64_t& operator[](int64_t axis) { return values_[axis < 0 ? axis + rank_ : axis]; }
  int64_t operator[](int64_t axis) const { return values_[axis < 0 ? axis + rank_ : axis]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return begin() + rank_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return begin() + rank_; }
  const int64_t* data() const { return values_.data(); }

  void push_back(int64_t value) {
    require(rank_ < kCapacity, "too many axes");
    values_[rank_++] = value;
  }
  /// Axes `from` up to, but not including, `to`.
  Dims range(int64_t from, int64_t to) const { return {std::span(begin() + from, begin() + to)}; }
  Dims without(int64_t axis) const { return range(0, axis) + range(axis + 1, rank_); }
  Dims with(int64_t axis, int64_t value) const {
    Dims changed = *this;
    changed[axis] = value;
    return changed;
  }
  /// Entry i of the result is entry `order[i]` of this list.
  Dims permuted(const Dims& order) const {
    Dims result;
    for (const int64_t axis : order) result.push_back((*this)[axis]);
    return result;
  }
  int64_t product() const {
    int64_t result = 1;
    for (const int64_t value : *this) result *= value;
    return result;
  }

  friend Dims operator+(Dims head, const Dims& tail) {
    for (const int64_t value : tail) head.push_back(value);
    return head;
  }
  friend bool operator==(const Dims& a, const Dims& b) {
    bool same = a.rank_ == b.rank_;
    for (int axis = 0; same && axis < a.rank_; ++axis) same = a[axis] == b[axis];
    return same;
  }

 private:
  std::array<int64_t, kCapacity> values_{};
  int rank_ = 0;
};

using Shape = Dims;
using Strides = Dims;  ///< In elements.
using Index = Dims;

/// Throws InvalidCase unless -rank <= axis < rank.
inline int normalize_axis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "an axis is out of range");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// Row-major strides, in which an empty axis counts as 1.
inline Strides dense_strides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis] > 1 ? shape[axis] : 1;
  }
  return strides;
}

inline bool are_dense(const Shape& shape, const Strides& strides) {
  bool dense = shape.rank() == strides.rank();
  for (int64_t axis = shape.rank() - 1, stride = 1; dense && axis >= 0; --axis) {
    dense = strides[axis] == stride;
    stride *= shape[axis] > 1 ? shape[axis] : 1;
  }
  return dense;
}

inline int64_t offset_of(const Index& index, const Strides& strides) {
  int64_t offset = 0;
  for (int axis = 0; axis < index.rank(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// The coordinates of the element at a row-major position.
inline Index unravel(int64_t position, const Shape& shape) {
  Index index = shape;
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  if (!index.empty()) index[0] = position;
  return index;
}

/// 0, 1, ..., rank - 1.
Dims all_axes(int rank);

/// NumPy's broadcasting. Throws InvalidCase if the shapes do not fit together.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The strides that read a tensor as if it had the shape `target`.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);

/// Throws InvalidCase unless `order` names each axis once.
void require_permutation(const Dims& order, int rank);

/// A bit for each listed axis. Throws InvalidCase if one is out of range or listed twice.
unsigned require_distinct_axes(const Dims& axes, int rank);

/// The elements that ONNX's slice takes from one axis, after clamping its bounds.
struct SliceRange {
  int64_t first;
  int64_t count;
  int64_t step;
};
SliceRange slice_range(int64_t extent, int64_t start, int64_t end, int64_t step);

/// Every index of a shape in row-major order: `for (const Index& i : indices(shape))`.
class IndexRange {
 public:
  explicit IndexRange(const Shape& shape) : shape_(shape) {}

  struct Iterator {
    const Shape* shape;
    Index index;
    int64_t remaining;

    const Index& operator*() const { return index; }
    void operator++() {
      --remaining;
      for (int axis = index.rank() - 1; axis >= 0 && ++index[axis] == (*shape)[axis]; --axis) {
        index[axis] = 0;
      }
    }
    bool operator==(int64_t none) const { return remaining == none; }
  };
  Iterator begin() const { return {&shape_, Index::filled(shape_.rank(), 0), shape_.product()}; }
  static int64_t end() { return 0; }

 private:
  Shape shape_;
};

inline IndexRange indices(const Shape& shape) { return IndexRange(shape); }

std::string to_string(const Dims& dims);
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

}  // namespace opfuzz
