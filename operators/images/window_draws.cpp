// The generators of windows and filters.

#include <opfuzz/operators/windows.h>

#include <algorithm>

namespace opfuzz {
namespace {

/// Patches and atrous pyramids step by up to a few dozen. Such a step shows only where it fits.
std::optional<int64_t> draw_long_step(Choices& choices, int64_t room) {
  constexpr int64_t kLeast = 5;
  if (room < kLeast || !choices.percent(15)) return std::nullopt;
  return choices.between(kLeast, std::min<int64_t>(room, choices.percent(75) ? 16 : 36));
}

/// A convolution's weight is its second image. A pool has none.
const Operand* weight_of(const Call& call) {
  const auto found = std::find_if(
      call.inputs.begin() + 1, call.inputs.end(),
      [&](const Operand& input) { return input.shape.rank() == call.inputs[0].shape.rank(); });
  return found == call.inputs.end() ? nullptr : &*found;
}

/// A convolution's kernel is its weight's last axes, and a pool's is its first attribute.
int64_t kernel_of(const Call& call, int axis) {
  const Operand* weight = weight_of(call);
  return weight != nullptr ? weight->shape[2 + axis] : call.attributes[0].ints[axis];
}

/// The names of the axes that windows slide along.
std::vector<std::string> sliding_axes(const Signature& signature) {
  std::vector<std::string> names{"d", "h", "w"};
  std::erase_if(names, [&](const std::string& name) { return signature.find_dimension(name) < 0; });
  return names;
}

/// Libraries have special code for the filters that networks use: square, often depthwise, and at
/// times as wide as a patch.
void draw_common_filter(Choices& choices, Binding& binding) {
  const std::vector<std::string> axes = sliding_axes(binding.signature());
  if (binding.input_shape(0).product() * binding.extent_of("m") <= 4096 && choices.percent(50)) {
    bool is_wide = false;
    std::optional<int64_t> width;
    for (const std::string& axis : axes) {
      const bool is_square = width && binding.extent_of(axis) >= *width && choices.percent(60);
      if (!is_square) width = draw_long_step(choices, binding.extent_of(axis));
      if (width) binding.extent_of("k" + axis) = *width;
      is_wide |= width.has_value();
    }
    if (is_wide) return;
  }
  if (!choices.percent(25)) return;
  const int64_t width = choices.pick({1, 3, 3, 3, 5});
  for (const std::string& axis : axes) binding.extent_of("k" + axis) = width;
  if (!choices.percent(45)) return;
  int64_t& channels = binding.extent_of("c");
  binding.extent_of("group") = std::max<int64_t>(binding.extent_of("group") * channels, 2);
  channels = binding.extent_of("m") = 1;
}

}  // namespace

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
      axis == 0 ? shape.range(2, shape.rank()).product() >= 1024 && choices.percent(50)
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
    const int axis = entry % (call.inputs[0].shape.rank() - 2);
    const bool is_before = entry == axis;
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
        choices.pick<int64_t>({0, std::min(reach / 2, most), is_before ? any : before, any});
    return std::max(wanted, is_before ? missing - most : missing - before);
  };
}

void take_images(OperatorDraft& op) {
  for (const std::string& axis : sliding_axes(op.signature)) op.dimension(axis).min = 1;
}

void take_images_and_filters(OperatorDraft& op) {
  take_images(op);
  for (const std::string& axis : sliding_axes(op.signature)) {
    op.dimension("k" + axis).min = 1;
    op.dimension("k" + axis).max = 7;
  }
  op.adjust_shapes = draw_common_filter;
}

}  // namespace opfuzz
