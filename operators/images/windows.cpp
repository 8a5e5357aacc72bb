#include <opfuzz/operators/windows.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

Shape places_of(const Slides& slides) {
  Shape places;
  for (const Slide& slide : slides) places.push_back(slide.steps());
  return places;
}

/// The axis from the first window's first tap to the last one's last.
Value padded(const Value& x, int axis, const Slide& slide, const Value& fill) {
  const int64_t length = (slide.steps() - 1) * slide.stride + slide.reach();
  if (slide.spread == 1)
    return pad(x, axis, slide.before, length - slide.before - slide.extent, fill);
  return take(x, axis, length, [&](int64_t place) { return slide.source(place); }, fill);
}

/// [batch, groups, places..., taps..., channels of a group]
Value windows(Value x, const Slides& slides, int64_t groups, const Value& fill) {
  const int last = x.rank() - 1;
  require(last == std::ssize(slides) + 1, "a window must slide along each axis after the channels");
  for (int axis = 2; axis <= last; ++axis) x = padded(x, axis, slides[axis - 2], fill);
  const int64_t channels = groups == 0 ? 1 : x.shape(1) / groups;
  Strides steps = dense_strides(x.shape());
  if (channels > 1) {
    // With the channels last, a window is a few long runs.
    x = move_axis(x, 1, last);
    steps = dense_strides(x.shape()).permuted(Dims{0, last} + all_axes(last).without(0));
  }
  Shape shape = Shape{x.shape(0), groups} + places_of(slides);
  Strides of_places{steps[0], steps[1] * channels};
  Strides of_taps;
  for (int axis = 2; const Slide& slide : slides) {
    shape.push_back(slide.kernel);
    of_places.push_back(steps[axis] * slide.stride);
    of_taps.push_back(steps[axis++] * slide.dilation);
  }
  return strided(x, shape + Shape{channels}, of_places + of_taps + Strides{steps[1]});
}

/// Winograd's and Fourier's transforms mix a tile's pixels, whatever its size, and a filter's taps.
void read_whole_planes(const Value& all, const Value& x, const Value& weight) {
  // A transform can overflow where no product does.
  const auto transformed = [](const Value& size) { return size * 128 * 0x1p-7; };
  const int64_t groups = all.shape(1);
  const Value largest = transformed(max(abs(x), axes_from(x, 2)));
  const Shape planes =
      Shape{x.shape(0), groups} + Shape::filled(all.rank() - 3, 1) + Shape{x.shape(1) / groups};
  with_magnitude(all, reshape(largest, planes));
  with_magnitude(weight, transformed(abs(weight)));
}

/// x, whose gradient is free where `partner` is not finite. A backward kernel may pad or spread the
/// incoming gradient with zeros, and multiply those too.
Value beside_zeros(const Value& x, const Value& partner, const Shape& shape) {
  return with_gradient(any_of(x, x), {x}, [=](const Value& g, const Value&) {
    const Value witness = any_of(0.0, select(partner < HUGE_VAL, 0.0, HUGE_VAL));
    return std::vector{unless_overflow(g, reshape(broadcast_to(witness, shape), x.shape()))};
  });
}

std::pair<Value, Value> with_zeros_in_gradients(const Value& x, const Value& weight,
                                                int64_t groups) {
  if (!x.formula().keeps_gradients || x.size() == 0 || weight.size() == 0) return {x, weight};
  const int64_t channels = weight.shape(1);
  const Shape planes{x.shape(0), groups, channels, x.shape().range(2, x.rank()).product()};
  const Shape filters{groups, weight.shape(0) / groups, channels,
                      weight.shape().range(2, x.rank()).product()};
  const Value of_planes = max(abs(reshape(x, planes)), {0, 3});
  const Value of_filters = max(abs(reshape(weight, filters)), {1, 3});
  return {beside_zeros(x, reshape(of_filters, of_planes.shape()), planes),
          beside_zeros(weight, reshape(of_planes, of_filters.shape()), filters)};
}

}  // namespace

int64_t Slide::steps() const {
  const int64_t room = before + span() + after - reach();
  require(room >= 0, "the window is larger than the padded input");
  const int64_t count = (room + (ceil_mode ? stride - 1 : 0)) / stride + 1;
  // The last window must start before the padding at the end does.
  return ceil_mode && (count - 1) * stride >= before + span() ? count - 1 : count;
}

int64_t Slide::source(int64_t place) const {
  const int64_t at = place - before;
  if (at < 0 || at >= span()) return -1;
  if (spread == 1) return at;
  return at % spread == 0 ? at / spread : -1;
}

int64_t Slide::taps(int64_t step, bool or_padding) const {
  int64_t count = 0;
  for (int64_t tap = 0; tap < kernel; ++tap) {
    const int64_t place = step * stride + tap * dilation;
    count += (or_padding ? place < before + span() + after : source(place) >= 0) ? 1 : 0;
  }
  return count;
}

Value pooling_windows(const Value& x, const Slides& slides, const Value& fill) {
  const Value all = squeeze(windows(x, slides, x.shape(1), fill), {-1});
  for (const Slide& slide : slides) {
    for (int64_t step = 0, steps = slide.steps(); step < steps; ++step)
      require(slide.taps(step, false) > 0, "a window holds only padding");
  }
  return all;
}

Value window_counts(Formula& formula, const Slides& slides, bool counts_padding) {
  const Shape places = places_of(slides);
  return tabulate(formula, DType::i32, places, [&](int64_t position) {
    int64_t count = 1;
    for (int axis = places.rank(); axis-- > 0; position /= places[axis])
      count *= slides[axis].taps(position % places[axis], counts_padding);
    return count;
  });
}

Value convolved(const Value& image, const Value& filter, const Value& bias, const Slides& slides,
                int64_t groups) {
  const auto [x, weight] = with_zeros_in_gradients(image, filter, groups);
  const Value all = windows(x, slides, groups, 0);
  const bool is_real = is_float(x.result_dtype());
  if (x.numerics().cancellation > 0 && x.type() == NumberType::real)
    read_whole_planes(all, x, weight);
  const int64_t filters = weight.shape(0) / groups;
  const Shape places = places_of(slides);
  const int64_t length = weight.shape().without(0).product();
  const bool is_padded = std::ranges::any_of(slides, [](const Slide& slide) {
    return slide.before > 0 || slide.after > 0 || slide.spread > 1;
  });
  const Value taps = move_axis(weight, 1, -1);
  const Value y = contract_then_add(
      reshape(is_padded && is_real ? may_be_skipped(taps) : taps, {groups, filters, length}),
      reshape(all, {x.shape(0), groups, places.product(), length}),
      bias.present() ? reshape(bias, {groups, filters, 1}) : bias);
  return reshape(y, Shape{x.shape(0), weight.shape(0)} + places);
}

}  // namespace opfuzz
