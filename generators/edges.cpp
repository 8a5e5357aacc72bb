#include "generators/edges.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <vector>

namespace opfuzz {
namespace {

constexpr long double kInfinity = std::numeric_limits<long double>::infinity();

std::vector<long double> thresholds(DType own) {
  std::vector<long double> values{0, 0.5, 1, 1.5, 2, 2.5, 3, 6, 20, 1e4, 1e10, 1e20, 1e30};
  for (const DType dtype :
       kNumbers | DTypeSet{DType::f8e4m3, DType::f8e5m2, own == DType::boolean ? DType::u8 : own}) {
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

constexpr std::array<int, 9> kNudges{0, 0, 0, 1, -1, 1, -1, 2, -2};

/// The value that is so many steps further from zero than `value`, which the type holds.
long double moved(DType dtype, long double value, int steps) {
  if (steps == 0) return value;
  const uint64_t bits = encode(dtype, std::fabs(value));
  const long double size = decode(dtype, bits + steps);
  const bool stays = static_cast<int64_t>(bits) + steps >= 0 && std::isfinite(size) && size >= 0;
  return stays ? std::copysign(size, value) : value;
}

long double nudged(Choices& choices, DType dtype, long double value) {
  return moved(dtype, value, choices.pick_from(kNudges));
}

/// An edge after each nudge.
using Edge = std::array<long double, kNudges.size()>;

std::vector<Edge> edges_of(DType dtype) {
  std::set<uint64_t> patterns;
  for (const long double threshold : thresholds(dtype)) {
    const uint64_t bits = encode(dtype, threshold);
    if (std::isfinite(decode(dtype, bits))) patterns.insert(bits);
  }
  std::vector<Edge> edges;
  for (const uint64_t bits : patterns) {
    std::ranges::transform(kNudges, edges.emplace_back().begin(),
                           [&](int steps) { return moved(dtype, decode(dtype, bits), steps); });
  }
  return edges;
}

}  // namespace

long double draw_edge(Choices& choices, DType dtype) {
  thread_local std::array<std::vector<Edge>, kDTypes.size()> tables;
  std::vector<Edge>& edges = tables[static_cast<size_t>(dtype)];
  if (edges.empty()) edges = edges_of(dtype);
  if (choices.percent(15)) return draw_special(choices, dtype);
  if (choices.is_raw() && choices.percent(50)) return decode(dtype, choices.bits(size_of(dtype)));
  const Edge& edge = edges[choices.below(std::ssize(edges))];
  const long double value = choices.pick_from(edge);
  return value * choices.sign();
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
  const int half_ulps = choices.pick({1, -1, 3});
  const auto partner = [&] {
    switch (choices.below(6)) {
      case 0: return first;
      case 1: return -first;
      case 2: return ulp_of(first, dtype) / 2 * half_ulps;
      case 3: return boundary - first;
      case 4: return boundary / first;
      default: return first / boundary;
    }
  }();
  return std::isfinite(partner) ? nudged(choices, dtype, rounded_to(dtype, partner)) : first;
}

}  // namespace opfuzz
