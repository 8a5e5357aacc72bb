#include <opfuzz/operators/windows.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace opfuzz {
namespace {

/// Place i of the result lies at (i + offset) * from / to - offset in the input.
struct Mapping {
  Mapping(int64_t extent, int64_t size, std::string_view mode)
      : last(extent - 1), places(size), from(extent), to(size) {
    if (size == 1 && mode != "half_pixel") {
      from = 0;
    } else if (mode == "align_corners") {
      --from;
      --to;
    } else if (mode != "asymmetric") {
      offset = 0.5F;
    }
  }

  long double coordinate(int64_t i) const {
    return (i + static_cast<long double>(offset)) * from / to - offset;
  }

  /// The coordinate as kernels round it: by the ratio, by its inverse, or through a fraction of 1.
  template <class Real>
  std::array<long double, 6> rounded(int64_t i) const {
    if (from == 0) return {};
    const Real shift = offset;
    const Real at = static_cast<Real>(i) + shift;
    const auto in = static_cast<Real>(from);
    const auto out = static_cast<Real>(to);
    return {at * (in / out) - shift,       std::fma(at, in / out, -shift), at / (out / in) - shift,
            at * (1 / (out / in)) - shift, at * in / out - shift,          at / out * in - shift};
  }

  /// How far any such form is from the coordinate, in units of the roundoff.
  long double error(int64_t i) const {
    const auto common = static_cast<uint64_t>(std::gcd(from, to));
    // Scaling by a power of two is exact.
    const bool is_exact = from == 0 || std::has_single_bit(from / common * (to / common));
    return is_exact && last + places < 1 << 22 ? 0 : 4 * (std::fabs(coordinate(i)) + offset);
  }

  int64_t last;
  int64_t places;
  int64_t from;
  int64_t to;
  float offset = 0;
};

int64_t nearest_place(long double coordinate, std::string_view mode, int64_t last) {
  if (mode == "round_prefer_floor") coordinate = std::ceil(coordinate - 0.5L);
  if (mode == "round_prefer_ceil") coordinate = std::floor(coordinate + 0.5L);
  return std::clamp(
      static_cast<int64_t>(mode == "ceil" ? std::ceil(coordinate) : std::floor(coordinate)),
      int64_t{0}, last);
}

/// Adds each place along `axis` to the pixel that it was read from, if any.
Value sent_back(const Value& terms, int axis, const std::vector<int64_t>& sources,
                const Shape& image) {
  const Value lists = collect(terms, axis, image[axis], [&](int64_t i) { return sources[i]; }, 0.0);
  return reshape(sum(lists, {axis + 1}), image);
}

/// A rounded coordinate may fall on the other side of a boundary, and then either pixel passes. It
/// is no exact copy, since kernels take pixels through the type that they interpolate in.
Value nearest_along(const Value& x, int axis, const Mapping& map, std::string_view mode) {
  const auto taken = [&](const std::vector<int64_t>& sources) {
    return take(x, axis, map.places, [&](int64_t i) { return sources[i]; });
  };
  std::vector<int64_t> usual(checked_size({map.places}));
  std::vector<int64_t> other(usual.size());
  for (int64_t i = 0; i < map.places; ++i) {
    usual[i] = other[i] = nearest_place(map.coordinate(i), mode, map.last);
    // Boundaries lie at whole and half coordinates, and most places are far from any.
    const auto twice = static_cast<double>(2 * map.coordinate(i));
    if (std::fabs(twice - std::rint(twice)) > (std::fabs(twice) + 2) * 0x1p-20) continue;
    for (const auto& forms : {map.rounded<float>(i), map.rounded<double>(i)}) {
      for (const long double coordinate : forms) {
        const int64_t source = nearest_place(coordinate, mode, map.last);
        if (source != usual[i]) other[i] = source;
      }
    }
  }
  const Value y = any_of(taken(usual), taken(other));
  if (usual == other) return y;
  return with_gradient(y, {x}, [=](const Value& g, const Value&) {
    const Value is_open = tabulate(x.formula(), DType::boolean,
                                   Shape{map.places} + Shape::filled(x.rank() - 1 - axis, 1),
                                   [&](int64_t i) { return usual[i] != other[i] ? 1 : 0; });
    std::vector<int64_t> sources = usual;
    for (int64_t i = 0; i < map.places; ++i)
      sources.push_back(usual[i] != other[i] ? other[i] : -1);
    const std::array shares{select(is_open, any_of(g, 0.0), g), any_of(0.0, g)};
    return std::vector{sent_back(concat(shares, axis), axis, sources, x.shape())};
  });
}

/// The weight of a pixel by its distance: a triangle, or Keys' cubic.
struct Filter {
  bool is_cubic;
  long double a;

  int64_t radius() const { return is_cubic ? 2 : 1; }
  long double weight(long double distance) const {
    if (distance >= radius()) return 0;
    if (!is_cubic) return 1 - distance;
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return a * (((distance - 5) * distance + 8) * distance - 4);
  }
  /// No slope is steeper, for `a` from -1 to 0.
  long double slope() const { return is_cubic ? 1.5 : 1; }
  /// In roundoffs, however small the weight. The cubic's terms cancel, and p + t (q - p) rounds the
  /// difference, which is as large as either pixel.
  long double error(long double distance) const { return !is_cubic ? 2 : (distance < 1 ? 8 : 32); }
};

Value known_reals(Formula& formula, const Shape& shape, const std::vector<double>& numbers) {
  Elements values(DType::f64, std::ssize(numbers));
  std::ranges::copy(std::as_bytes(std::span(numbers)), values.data());
  return Value::known(formula, shape, std::move(values));
}

Value interpolated_along(const Value& x, int axis, const Mapping& map, const Filter& filter) {
  const DType compute = x.numerics().compute_dtype(x.result_dtype() == DType::f64);
  const long double roundoff = format_of(compute).unit_roundoff();
  // No kernel has its coordinates in 16 bits, but some keep t and 1 - t in the tensors' type.
  const long double coordinate_roundoff =
      std::fmin(roundoff, format_of(DType::f32).unit_roundoff());
  const long double storing =
      x.numerics().stored_intermediates ? 2 * format_of(x.result_dtype()).unit_roundoff() : 0;
  // A rounded coordinate may pass a pixel's centre, and so reach one pixel further.
  const int64_t taps = 2 * filter.radius() + 1;
  const Shape table = Shape{map.places, taps} + Shape::filled(x.rank() - 1 - axis, 1);
  std::vector<int64_t> sources(checked_size(table), -1);
  std::vector<double> weights(sources.size());
  std::vector<double> errors(sources.size());
  for (int64_t i = 0; i < map.places; ++i) {
    const long double centre = filter.is_cubic
                                   ? map.coordinate(i)
                                   : std::clamp<long double>(map.coordinate(i), 0, map.last);
    const long double doubt = map.error(i) * coordinate_roundoff;
    int64_t place = static_cast<int64_t>(std::floor(centre - doubt)) - filter.radius() + 1;
    for (int64_t at = i * taps; at < (i + 1) * taps && place <= centre + doubt + filter.radius();
         ++at, ++place) {
      const long double distance = std::fabs(place - centre);
      sources[at] = std::clamp<int64_t>(place, 0, map.last);
      weights[at] = static_cast<double>(filter.weight(distance));
      errors[at] =
          static_cast<double>(doubt * filter.slope() + filter.error(distance) * roundoff + storing);
    }
  }
  Formula& formula = x.formula();
  const Value may_vanish = tabulate(formula, DType::boolean, table, [&](int64_t at) {
    return std::fabs(weights[at]) < errors[at] ? 1 : 0;
  });
  const Value pixels = reshape(
      take(
          x, axis, table.product(), [&](int64_t at) { return sources[at]; }, 0),
      x.shape().range(0, axis) + Shape{map.places, taps} + x.shape().range(axis + 1, x.rank()));
  const Value weight =
      within(known_reals(formula, table, weights), known_reals(formula, table, errors));
  const Value terms = select(may_vanish, may_be_skipped(pixels), pixels) * weight;
  // A `sum` would have the generator look for long rows. The weights' errors cover other orders.
  Value y = slice(terms, axis + 1, {0, 1, 1});
  for (int64_t tap = 1; tap < taps; ++tap) y = y + slice(terms, axis + 1, {tap, 1, 1});
  // The difference of two pixels may flush, overflow, or be that of two infinities.
  const Value largest = max(abs(limit(pixels)), {axis + 1});
  if (!x.numerics().flush_subnormals.empty())
    y = within(y, 2 * minimum(largest, format_of(compute).min_normal));
  y = squeeze(with_scale(unless_overflow(intermediate(y), 2 * largest), largest), {axis + 1});
  return with_gradient(y, {x}, [=](const Value& g, const Value&) {
    const Value each = reshape(intermediate(g), pixels.shape().with(axis + 1, 1));
    const Value parts = select(may_vanish, may_be_skipped(each), each) * weight;
    return std::vector{
        sent_back(reshape(parts, x.shape().with(axis, table.product())), axis, sources, x.shape())};
  });
}

/// Whole factors up and down, and sizes that share no factor with the input's.
int64_t draw_size(Choices& choices, const Call& call, int axis) {
  const int64_t extent = call.inputs[0].shape[2 + axis];
  const int64_t most = extent <= 4 ? 12 : 2 * extent + 1;
  const int64_t any = choices.between(1, most);
  return std::max<int64_t>(
      1, choices.pick<int64_t>({1, extent, 2 * extent, 2 * extent, 2 * extent - 1, 3 * extent,
                                extent / 2, extent / 3, any, any, any, any}));
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(resize, "x[n, c, h, w] -> y", (Ints, sizes, list(2, 1, draw_size)),
                (Text, mode, text({"nearest", "linear", "cubic"})),
                (Text, coordinate_transformation_mode,
                 text({"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"})),
                (Text, nearest_mode,
                 text({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
                (Real, cubic_coeff_a, real({-0.75F, -0.5F}, -1, -0.25F))) {
  op.summary =
      "To the height and width in sizes; the edge pixels repeat, and nothing is antialiased";
  take_images(op);
  op.formula([](Value x, const auto& attrs) {
    require(attrs.cubic_coeff_a >= -1 && attrs.cubic_coeff_a <= 0,
            "cubic_coeff_a is not from -1 to 0");
    for (const int axis : {3, 2}) {
      const Mapping map(x.shape(axis), attrs.sizes[axis - 2], attrs.coordinate_transformation_mode);
      x = attrs.mode == "nearest"
              ? nearest_along(x, axis, map, attrs.nearest_mode)
              : interpolated_along(x, axis, map, {attrs.mode == "cubic", attrs.cubic_coeff_a});
    }
    return x;
  });
}
