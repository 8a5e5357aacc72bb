#include <opfuzz/generators/edges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace opfuzz {
namespace {

constexpr long double kInfinity = std::numeric_limits<long double>::infinity();

std::vector<long double> thresholds() {
  std::vector<long double> values{0, 0.5, 1, 1.5, 2, 2.5, 3, 6, 20, 1e4, 1e10, 1e20, 1e30};
  for (const DType dtype : kNumbers | kFloat8s) {
    const Format& format = format_of(dtype);
    const long double top = ulp_of(format.max, dtype);
    const long double whole = std::ldexp(1.0L, format.precision);
    values.insert(values.end(), {format.max, format.max + top / 2, whole, whole / 2});
    if (!is_float(dtype)) continue;
    for (const long double boundary : {format.step / 2.0L, format.step * 1.0L,
                                       format.min_normal * 1.0L, 1 / whole, format.max * 1.0L}) {
      // The logarithm comes from the exponent, since libm's results differ between versions.
      const int exponent = std::ilogb(boundary * 1.5L);
      const auto rounded = static_cast<double>(std::abs(exponent) * std::numbers::ln2);
      values.insert(values.end(),
                    {boundary, 1 / boundary, std::sqrt(boundary), rounded, rounded / 2});
    }
  }
  for (const int quarters : {1, 2, 3, 4, 200}) values.push_back(quarters * std::numbers::pi / 2);
  return values;
}

std::vector<uint64_t> edges_of(DType dtype) {
  std::vector<uint64_t> edges;
  for (const long double threshold : thresholds()) {
    const uint64_t bits = encode(dtype, threshold);
    if (std::isfinite(decode(dtype, bits))) edges.push_back(bits);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

/// `value`, which the type holds, or one of the nearest others.
long double nudged(Choices& choices, DType dtype, long double value) {
  const int steps = choices.pick({0, 0, 0, 1, -1, 1, -1, 2, -2});
  const uint64_t bits = encode(dtype, std::fabs(value));
  const long double moved = decode(dtype, bits + steps);
  const bool stays = static_cast<int64_t>(bits) + steps >= 0 && std::isfinite(moved) && moved >= 0;
  return stays ? std::copysign(moved, value) : value;
}

}  // namespace

long double draw_edge(Choices& choices, DType dtype) {
  static const auto tables = [] {
    std::array<std::vector<uint64_t>, kDTypes.size()> all;
    for (const DType each : kAllTypes) all[static_cast<size_t>(each)] = edges_of(each);
    return all;
  }();
  if (choices.percent(15)) return draw_special(choices, dtype);
  if (choices.is_raw() && choices.percent(50)) return decode(dtype, choices.bits(size_of(dtype)));
  const long double edge = decode(dtype, choices.pick_from(tables[static_cast<size_t>(dtype)]));
  const long double moved = nudged(choices, dtype, edge);
  return moved * choices.sign();
}

long double draw_special(Choices& choices, DType dtype) {
  const long double nan = std::numeric_limits<long double>::quiet_NaN();
  if (!is_float(dtype))
    return rounded_to(dtype, choices.pick({0.0L, -1.0L, kInfinity, -kInfinity}));
  return choices.pick({nan, nan, -nan, kInfinity, kInfinity, -kInfinity, -kInfinity, 0.0L, -0.0L});
}

long double draw_midpoint(Choices& choices, DType dtype, DType narrower) {
  const Format& format = format_of(narrower);
  long double below = decode(narrower, choices.bits(size_of(narrower)));
  if (!is_float(narrower) && choices.percent(70)) below = choices.between(-130, 260);
  if (!std::isfinite(below)) below = format.max;
  const long double midpoint = below + std::copysign(ulp_of(below, narrower) / 2, below);
  return nudged(choices, dtype, rounded_to(dtype, midpoint));
}

long double draw_partner(Choices& choices, DType dtype, long double first) {
  const Format& format = format_of(choices.percent(70) || !is_float(dtype) ? dtype : DType::f16);
  const long double size = choices.pick({format.step, format.min_normal, format.max});
  const long double boundary = size * choices.sign();
  const long double half_ulp = ulp_of(first, dtype) / 2 * choices.pick({1, -1, 3});
  const long double partner =
      choices.pick({first, -first, half_ulp, boundary - first, boundary / first, first / boundary});
  return std::isfinite(partner) ? nudged(choices, dtype, rounded_to(dtype, partner)) : first;
}

}  // namespace opfuzz
