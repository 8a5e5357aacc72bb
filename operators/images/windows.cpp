#include "operators/images/windows.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// [batch, groups, out height, out width, kernel height, kernel width, channels of a group]
Value windows(Value x, const Slides& slides, int64_t groups, const Value& fill) {
  for (int axis = 0; axis < 2; ++axis) {
    const Slide& slide = slides[axis];
    x = pad(x, 2 + axis, slide.before,
            (slide.steps() - 1) * slide.stride + slide.reach() - slide.before - slide.extent, fill);
  }
  const auto& [down, across] = slides;
  const int64_t channels = groups == 0 ? 1 : x.shape(1) / groups;
  Strides steps = dense_strides(x.shape());
  if (channels > 1) {
    // With the channels last, a window is a few long runs.
    x = move_axis(x, 1, 3);
    steps = dense_strides(x.shape()).permuted({0, 3, 1, 2});
  }
  return strided(
      x, {x.shape(0), groups, down.steps(), across.steps(), down.kernel, across.kernel, channels},
      {steps[0], steps[1] * channels, steps[2] * down.stride, steps[3] * across.stride,
       steps[2] * down.dilation, steps[3] * across.dilation, steps[1]});
}

/// Patches and atrous pyramids step by up to a few dozen. Such a step shows only where it fits.
std::optional<int64_t> draw_long_step(Choices& choices, int64_t room) {
  constexpr int64_t kLeast = 5;
  if (room < kLeast || !choices.percent(15)) return std::nullopt;
  return choices.between(kLeast, std::min<int64_t>(room, choices.percent(75) ? 16 : 36));
}

/// A convolution's weight is its second image. A pool has none.
const Operand* weight_of(const Call& call) {
  const auto found = std::find_if(call.inputs.begin() + 1, call.inputs.end(),
                                  [](const Operand& input) { return input.shape.rank() == 4; });
  return found == call.inputs.end() ? nullptr : &*found;
}

/// A convolution's kernel is its weight's last two axes, and a pool's is its first attribute.
int64_t kernel_of(const Call& call, int axis) {
  const Operand* weight = weight_of(call);
  return weight != nullptr ? weight->shape[2 + axis] : call.attributes[0].ints[axis];
}

/// Libraries have special code for the filters that networks use: square, often depthwise, and at
/// times as wide as a patch.
void draw_common_filter(Choices& choices, Binding& binding) {
  const auto wide = [&](const char* axis) {
    return draw_long_step(choices, binding.extent_of(axis));
  };
  if (binding.input_shape(0).product() * binding.extent_of("m") <= 4096 && choices.percent(50)) {
    const std::optional<int64_t> height = wide("h");
    const std::optional<int64_t> width =
        height && binding.extent_of("w") >= *height && choices.percent(60) ? height : wide("w");
    binding.extent_of("kh") = height.value_or(binding.extent_of("kh"));
    binding.extent_of("kw") = width.value_or(binding.extent_of("kw"));
    if (height || width) return;
  }
  if (!choices.percent(25)) return;
  binding.extent_of("kh") = binding.extent_of("kw") = choices.pick({1, 3, 3, 3, 5});
  if (!choices.percent(45)) return;
  int64_t& channels = binding.extent_of("c");
  binding.extent_of("group") = std::max<int64_t>(binding.extent_of("group") * channels, 2);
  channels = binding.extent_of("m") = 1;
}

/// Winograd's and Fourier's transforms mix a tile's pixels, whatever its size, and a filter's taps.
void read_whole_planes(const Value& all, const Value& x, const Value& weight) {
  // A transform can overflow where no product does.
  const auto transformed = [](const Value& size) { return size * 128 * 0x1p-7; };
  const int64_t groups = all.shape(1);
  const Value largest = transformed(max(abs(x), {2, 3}));
  with_magnitude(all, reshape(largest, {x.shape(0), groups, 1, 1, 1, 1, x.shape(1) / groups}));
  with_magnitude(weight, transformed(abs(weight)));
}

}  // namespace

Value pooling_windows(const Value& x, const Slides& slides, const Value& fill) {
  const Value all = squeeze(windows(x, slides, x.shape(1), fill), {6});
  for (const Slide& slide : slides) {
    for (int64_t step = 0; step < slide.steps(); ++step)
      require(slide.taps(step, false) > 0, "a window holds only padding");
  }
  return all;
}

int64_t draw_stride(Choices& choices, const Call& call, int axis) {
  if (const auto stride = draw_long_step(choices, call.inputs[0].shape[2 + axis] - 1))
    return *stride;
  return choices.pick({1, 1, 1, 2, 2, 3, 4});
}

int64_t draw_kernel(Choices& choices, const Call& call, int axis) {
  const int64_t extent = call.inputs[0].shape[2 + axis];
  // Wide windows take several passes, and global pooling has code of its own.
  const Shape& shape = call.inputs[0].shape;
  const bool is_global =
      axis == 0 ? shape[2] * shape[3] >= 1024 && choices.percent(50)
                : call.attributes[0].ints[0] == shape[2] && choices.percent(extent > 64 ? 90 : 40);
  if (is_global) return extent;
  if (extent <= 64 && choices.percent(18))
    return choices.percent(60) ? extent : choices.between(1, extent);
  return std::min<int64_t>(choices.pick({1, 2, 2, 2, 3, 3, 3, 4, 5, 7}), extent + 2);
}

int64_t draw_dilation(Choices& choices, const Call& call, int axis) {
  const int64_t gaps = std::max<int64_t>(kernel_of(call, axis) - 1, 1);
  if (const auto far = draw_long_step(choices, (call.inputs[0].shape[2 + axis] - 1) / gaps))
    return *far;
  const int64_t dilation = choices.pick({1, 1, 1, 2, 2, 3, 4});
  const bool is_pool = weight_of(call) == nullptr;
  return is_pool && (kernel_of(call, axis) - 1) * dilation >= call.inputs[0].shape[2 + axis]
             ? 1
             : dilation;
}

attribute::EntryDraw pads_that_fit(int dilations, int pads) {
  return [=](Choices& choices, const Call& call, int entry) {
    const int axis = entry % 2;
    const int64_t kernel = kernel_of(call, axis);
    const int64_t reach =
        (kernel - 1) * (dilations < 0 ? 1 : call.attributes[dilations].ints[axis]) + 1;
    // Each padded place costs a whole window, so the longest windows get little.
    const int64_t most = kernel > 64 ? choices.pick({0, 0, 0, 1})
                                     : (weight_of(call) != nullptr ? reach + 1 : kernel - 1);
    const int64_t missing = reach - call.inputs[0].shape[2 + axis];
    const int64_t before = call.attributes[pads].ints[axis];
    const int64_t any = choices.between(0, most);
    const int64_t wanted =
        choices.pick<int64_t>({0, std::min(reach / 2, most), entry < 2 ? any : before, any});
    return std::max(wanted, entry < 2 ? missing - most : missing - before);
  };
}

Value window_counts(Formula& formula, const Slides& slides, bool counts_padding) {
  const int64_t width = slides[1].steps();
  return tabulate(formula, DType::i32, {slides[0].steps(), width}, [&](int64_t place) {
    return slides[0].taps(place / width, counts_padding) *
           slides[1].taps(place % width, counts_padding);
  });
}

Value convolved(const Value& x, const Value& weight, const Value& bias, const Slides& slides,
                int64_t groups) {
  const Value all = windows(x, slides, groups, 0);
  const bool is_real = is_float(x.result_dtype());
  if (x.numerics().cancellation > 0 && x.type() == NumberType::real)
    read_whole_planes(all, x, weight);
  const int64_t filters = weight.shape(0) / groups;
  const int64_t places = all.shape(2) * all.shape(3);
  const int64_t length = weight.shape().range(1, 4).product();
  const bool is_padded = std::ranges::any_of(
      slides, [](const Slide& slide) { return slide.before + slide.after > 0; });
  const Value taps = move_axis(weight, 1, 3);
  const Value y = contract_then_add(
      reshape(is_padded && is_real ? may_be_skipped(taps) : taps, {groups, filters, length}),
      reshape(all, {x.shape(0), groups, places, length}),
      bias.present() ? reshape(bias, {groups, filters, 1}) : bias);
  return reshape(y, {x.shape(0), weight.shape(0), all.shape(2), all.shape(3)});
}

void take_images(OperatorDraft& op) { op.dimension("h").min = op.dimension("w").min = 1; }

void take_images_and_filters(OperatorDraft& op) {
  take_images(op);
  for (const char* name : {"kh", "kw"}) {
    op.dimension(name).min = 1;
    op.dimension(name).max = 7;
  }
  op.adjust_shapes = draw_common_filter;
}

}  // namespace opfuzz
