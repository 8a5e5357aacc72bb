#pragma once

#include <opfuzz/model/case.h>

namespace opfuzz {

/// The strides that a kernel takes.
enum class Layouts : uint8_t {
  dense,
  padded,  ///< Row-major, and each stride may be longer than it need be: BLAS's leading dimension.
  rows,    ///< The innermost stride is 1, and the others are free.
  any,
};

inline constexpr std::array<std::string_view, 4> kLayoutNames{"dense", "padded", "rows", "any"};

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
