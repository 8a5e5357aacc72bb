#pragma once

// What convolutions and pools share, on [batch, channels, height, width].

#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {

/// How a window slides along the height or the width.
struct Slide {
  int64_t extent;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  bool ceil_mode;

  int64_t reach() const { return (kernel - 1) * dilation + 1; }

  int64_t steps() const {
    const int64_t room = before + extent + after - reach();
    require(room >= 0, "the window is larger than the padded input");
    const int64_t count = (room + (ceil_mode ? stride - 1 : 0)) / stride + 1;
    // The last window must start before the padding at the end does.
    return ceil_mode && (count - 1) * stride >= before + extent ? count - 1 : count;
  }

  /// How many of a window's taps lie in the input, or with `or_padding` in its padding too.
  int64_t taps(int64_t step, bool or_padding) const {
    int64_t count = 0;
    for (int64_t tap = 0; tap < kernel; ++tap) {
      const int64_t at = step * stride + tap * dilation - before;
      count += (or_padding ? at < extent + after : at >= 0 && at < extent) ? 1 : 0;
    }
    return count;
  }
};

using Slides = std::array<Slide, 2>;

Slides slides(const Value& x, const Dims& kernel, const auto& attrs, const Dims& dilations,
              bool ceil_mode) {
  const auto along = [&](int axis) {
    return Slide{x.shape(2 + axis), kernel[axis],     attrs.strides[axis],
                 dilations[axis],   attrs.pads[axis], attrs.pads[2 + axis],
                 ceil_mode};
  };
  return {along(0), along(1)};
}

/// [batch, channels, out height, out width, kernel height, kernel width]
Value pooling_windows(const Value& x, const Slides& slides, const Value& fill);
/// What an average pool divides by, as [out height, out width].
Value window_counts(Formula& formula, const Slides& slides, bool counts_padding);
/// The padding is zeros, and the bias may be absent.
Value convolved(const Value& x, const Value& weight, const Value& bias, const Slides& slides,
                int64_t groups);

// The generators of their attributes.
int64_t draw_stride(Choices& choices, const Call& call, int axis);
int64_t draw_kernel(Choices& choices, const Call& call, int axis);
int64_t draw_dilation(Choices& choices, const Call& call, int axis);
/// Enough that a window fits. `dilations` and `pads` are the positions of those attributes.
attribute::EntryDraw pads_that_fit(int dilations, int pads);

/// Set up the dimensions h and w, and for a convolution its filters too.
void take_images(OperatorDraft& op);
void take_images_and_filters(OperatorDraft& op);

}  // namespace opfuzz
