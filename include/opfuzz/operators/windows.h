#pragma once

// Windows that slide over the last one to three axes of [batch, channels, ...]. Convolutions and
// pools are made of these, and yours can be too.

#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {

/// How a window slides along one axis.
struct Slide {
  int64_t extent;  ///< Of the input.
  int64_t kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< These two pad, or if they are negative crop.
  int64_t after = 0;
  bool ceil_mode = false;
  /// The input's elements lie this far apart, with padding between, as in a transposed convolution.
  int64_t spread = 1;

  int64_t reach() const { return (kernel - 1) * dilation + 1; }
  /// From the input's first element to its last.
  int64_t span() const { return (extent - 1) * spread + 1; }
  /// The output's extent. Throws InvalidCase if the window does not fit.
  int64_t steps() const;
  /// The input's coordinate at this distance from the start of the padding, or -1 for padding.
  int64_t source(int64_t place) const;
  /// How many of a window's taps lie in the input, or with `or_padding` in its padding too.
  int64_t taps(int64_t step, bool or_padding) const;
};

/// One for each axis after the channels.
using Slides = std::vector<Slide>;

/// `attrs` has `strides`, and `pads` with all befores and then all afters.
Slides slides(const Value& x, const Dims& kernel, const auto& attrs, const Dims& dilations,
              bool ceil_mode) {
  Slides all;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    all.push_back({x.shape(2 + axis), kernel[axis], attrs.strides[axis], dilations[axis],
                   attrs.pads[axis], attrs.pads[kernel.rank() + axis], ceil_mode});
  }
  return all;
}

/// [batch, channels, places..., taps...]. Throws InvalidCase if a window holds only padding.
Value pooling_windows(const Value& x, const Slides& slides, const Value& fill);
/// What an average pool divides by, as [places...].
Value window_counts(Formula& formula, const Slides& slides, bool counts_padding);
/// The weight is [filters, channels of a group, taps...]. The padding is zeros, and the bias may be
/// absent.
Value convolved(const Value& x, const Value& weight, const Value& bias, const Slides& slides,
                int64_t groups);

// The generators of their attributes, for `attribute::list`. The image is the first input. The
// kernel is the last axes of the next input of that rank, or else the first attribute.

int64_t draw_stride(Choices& choices, const Call& call, int axis);
int64_t draw_kernel(Choices& choices, const Call& call, int axis);
int64_t draw_dilation(Choices& choices, const Call& call, int axis);
/// Enough that a window fits. `dilations` and `pads` are the positions of those attributes, and the
/// first is -1 if there is none.
attribute::EntryDraw pads_that_fit(int dilations, int pads);

/// Sets up those of the dimensions d, h and w that the signature has.
void take_images(OperatorDraft& op);
/// For a convolution, also kd, kh and kw, and the dimensions group, c and m as `conv2d` has them.
void take_images_and_filters(OperatorDraft& op);

}  // namespace opfuzz
