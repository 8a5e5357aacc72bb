#pragma once

#include <opfuzz/model/case.h>

#include <functional>

namespace opfuzz {

/// The strides that a kernel takes.
enum class Layouts : uint8_t {
  dense,
  padded,  ///< Row-major, and each stride may be longer than it need be: BLAS's leading dimension.
  rows,    ///< The innermost stride is 1, and the others are free.
  any,
  pitched,  ///< Dense, but that all rows may be further apart: one pixel stride, or one row stride.
};

inline constexpr std::array<std::string_view, 5> kLayoutNames{"dense", "padded", "rows", "any",
                                                              "pitched"};

/// The order in which an operand's axes lie in memory. At a rank that it does not suit, it is
/// row-major.
struct AxisOrder {
  enum class Kind : uint8_t {
    row_major,
    channels_last,  ///< Axis 1 is innermost, from rank 3.
    column_major,   ///< The last two axes change places.
    listed,
  };

  Kind kind = Kind::row_major;
  Dims listed{};  ///< Outermost axis first.

  Dims at_rank(int rank) const;
};

/// How one operand may lie in memory.
struct Arrangement {
  DType dtype = DType::f32;
  Layouts layouts = Layouts::dense;  ///< Of the axes in their order.
  AxisOrder order{};
  int64_t alignment = 0;  ///< In bytes. Any but 0 also rules out a `byte_offset`.
  int64_t over_read_bytes = 0;

  bool fits(const Shape& shape, const Strides& strides) const;
  /// With no gaps.
  Strides plain_strides(const Shape& shape) const;
  /// `row_major(shape)`, for the shape whose axes are in their order and whose last axis counts
  /// whole blocks, as strides of this operand.
  Strides strides_by(const Shape& shape,
                     const std::function<Strides(const Shape&)>& row_major) const;
};

/// Strides described apart from extents, so that a layout survives a change of shape.
struct StrideRecipe {
  struct Axis {
    int64_t gap = 0;  ///< Elements skipped between steps along this axis.
    bool reversed = false;
    bool repeated = false;  ///< A stride of zero.
    /// Never used to reach an element, so it may be anything. Applies while the extent is 1.
    std::optional<int64_t> unit_stride;
  };
  Dims order;  ///< Outermost axis first.
  std::array<Axis, Dims::kCapacity> axes{};

  /// Row-major and dense.
  explicit StrideRecipe(int rank) : order(all_axes(rank)) {}
  StrideRecipe(const Shape& shape, const Strides& strides);

  Strides strides_for(const Shape& shape) const;
  StrideRecipe without_axis(int axis) const;
};

/// The element offsets that a view reaches, relative to its first element. `end` is exclusive.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t size() const { return end - begin; }
};
Span span_of(const Shape& shape, const Strides& strides);

/// False if two elements could share an address other than through a stride of zero.
bool is_nested(const Shape& shape, const Strides& strides);
bool has_repeats(const Shape& shape, const Strides& strides);
bool fits(Layouts layouts, const Shape& shape, const Strides& strides);

/// Makes values agree along strides of zero, and aliases agree with their source. An alias that
/// no longer fits its source is dropped.
void settle_shared_memory(Call& call);

}  // namespace opfuzz
