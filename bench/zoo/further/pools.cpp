// Resizing and adaptive pools, and the backward passes of two pools.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault one_corner("resize", "align_corners_to_one", shape, 1,
                        "robertknight/rten/issues/1447");
FurtherFault even_ties("resize", "nearest_ties_to_even", rounding, 2);
FurtherFault truncates("resize", "truncates_negative_coordinate", boundary, 1);
FurtherFault fixed_cubic("resize", "fixed_cubic_coefficient", boundary, 2);
FurtherFault floor_end("adaptive_avg_pool2d", "window_end_rounded_down", boundary, 2,
                       "flagos-ai/FlagGems/issues/4915");
FurtherFault capped_window("adaptive_avg_pool2d", "window_capped_at_64", threshold, 65,
                           "flagos-ai/FlagGems/pull/4924");
FurtherFault loses_nan("adaptive_max_pool2d", "loses_nan", special_value, 1);
Fault fixed_divisor("adaptive_avg_pool2d_backward", "fixed_divisor", boundary, 8,
                    "PaddlePaddle/Paddle/pull/74077");
Fault overwrites("max_pool2d_backward", "overlap_overwrites", combination, 5,
                 "FluxML/NNlib.jl/issues/205");
Fault all_tied("max_pool2d_backward", "ties_count_twice", special_value, 4);

struct Tap {
  int64_t place;
  float weight;
};

double coordinate_of(std::string_view mode, double i, double in, double out) {
  if (mode == "asymmetric") return i * in / out;
  if (mode == "align_corners") return out == 1 && !one_corner ? 0 : i * (in - 1) / (out - 1);
  return mode == "pytorch_half_pixel" && out == 1 ? 0 : (i + 0.5) * in / out - 0.5;
}

double nearest_to(std::string_view mode, double coordinate) {
  if (mode == "floor") return std::floor(coordinate);
  if (mode == "ceil") return std::ceil(coordinate);
  if (even_ties) return std::nearbyint(coordinate);
  return mode == "round_prefer_ceil" ? std::floor(coordinate + 0.5) : std::ceil(coordinate - 0.5);
}

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

std::vector<Tap> taps_of(const Attrs<"resize">& attrs, int64_t i, int64_t in, int64_t out) {
  const double coordinate =
      coordinate_of(attrs.coordinate_transformation_mode, static_cast<double>(i),
                    static_cast<double>(in), static_cast<double>(out));
  const auto tap = [&](double place, double weight) {
    return Tap{std::isnan(place) ? 0 : std::clamp(static_cast<int64_t>(place), int64_t{0}, in - 1),
               static_cast<float>(weight)};
  };
  if (attrs.mode == "nearest") return {tap(nearest_to(attrs.nearest_mode, coordinate), 1)};
  const double below = truncates ? std::trunc(coordinate) : std::floor(coordinate);
  const double t = coordinate - below;
  if (attrs.mode == "linear") return {tap(below, 1 - t), tap(below + 1, t)};
  std::vector<Tap> taps;
  for (const double step : {-1.0, 0.0, 1.0, 2.0})
    taps.push_back(tap(below + step, cubic_weight(std::fabs(step - t),
                                                  fixed_cubic ? -0.75 : attrs.cubic_coeff_a)));
  return taps;
}

void resize(Args args) {
  const auto attrs = args.attrs<"resize">();
  const In x = args.in(0);
  const Out y = args.out();
  for (const Index& pixel : indices(y.shape().range(2, 4))) {
    const std::vector<Tap> rows = taps_of(attrs, pixel[0], x.shape(2), y.shape(2));
    const std::vector<Tap> columns = taps_of(attrs, pixel[1], x.shape(3), y.shape(3));
    for (const Index& plane : indices(y.shape().range(0, 2))) {
      // Adding to -0 keeps a zero's sign.
      float total = -0.0F;
      for (const Tap& row : rows) {
        float along = -0.0F;
        for (const Tap& column : columns)
          along += column.weight * x(plane[0], plane[1], row.place, column.place);
        total += row.weight * along;
      }
      y[plane + pixel] = total;
    }
  }
}

/// The pixels of x that the result at this index pools.
Out window_of(const Out& x, const Shape& pooled, const Index& at) {
  Out window = x.select(0, at[0]).select(0, at[1]);
  for (const int axis : {2, 3}) {
    const int64_t in = x.shape(axis);
    const int64_t out = pooled[axis];
    const int64_t start = at[axis] * in / out;
    const int64_t end = ((at[axis] + 1) * in + (floor_end ? 0 : out - 1)) / out;
    window = window.slice(axis - 2, start, std::max(end, start + 1));
  }
  return window;
}

void adaptive_avg_pool2d(Args args) {
  const Floats x = load(args, 0);
  const Out y = args.out();
  for (const Index& at : y.indices()) {
    const Out window = window_of(x, y.shape(), at);
    float total = 0;
    for (const Index& tap : window.indices())
      total += capped_window && tap[1] >= 64 ? 0 : window[tap];
    y[at] = total / as_float(window.size());
  }
}

void adaptive_max_pool2d(Args args) {
  const Floats x = load(args, 0);
  const Out y = args.out();
  for (const Index& at : y.indices()) {
    const Out window = window_of(x, y.shape(), at);
    float peak = -INFINITY;
    for (const Index& tap : window.indices()) {
      if (window[tap] > peak || (std::isnan(window[tap]) && !loses_nan)) peak = window[tap];
    }
    y[at] = peak;
  }
}

void adaptive_avg_pool2d_backward(Args args) {
  const Floats grad_y = load(args, 2);
  const Floats grad_x = zeros_for(args);
  const auto usual = [&](int axis) { return (grad_x.shape(axis) - 1) / grad_y.shape(axis) + 1; };
  for (const Index& at : grad_y.indices()) {
    const Out window = window_of(grad_x, grad_y.shape(), at);
    const float share = grad_y[at] / as_float(fixed_divisor ? usual(2) * usual(3) : window.size());
    for (const Index& tap : window.indices()) window[tap] += share;
  }
  store(args, grad_x);
}

void max_pool2d_backward(Args args) {
  const auto attrs = args.attrs<"max_pool2d">();
  const Floats x = load(args, 0);
  const Floats y = load(args, 1);
  const Floats grad_y = load(args, 2);
  const Floats grad_x = zeros_for(args);
  for (const Index& at : y.indices()) {
    for (const Index& tap : indices(attrs.kernel_shape)) {
      Index from = at;
      for (const int axis : {0, 1})
        from[axis + 2] = at[axis + 2] * attrs.strides[axis] + tap[axis] * attrs.dilations[axis] -
                         attrs.pads[axis];
      if (from[2] < 0 || from[2] >= x.shape(2) || from[3] < 0 || from[3] >= x.shape(3)) continue;
      if (x[from] != y[at] && !std::isnan(x[from])) continue;
      grad_x[from] = (overwrites ? 0 : grad_x[from]) + grad_y[at];
      if (!all_tied) break;
    }
  }
  store(args, grad_x);
}

[[maybe_unused]] const bool added = add_kernels({
    {"resize", resize},
    {"adaptive_avg_pool2d", adaptive_avg_pool2d},
    {"adaptive_max_pool2d", adaptive_max_pool2d},
    {"adaptive_avg_pool2d_backward", adaptive_avg_pool2d_backward},
    {"max_pool2d_backward", max_pool2d_backward},
});

}  // namespace
}  // namespace zoo
