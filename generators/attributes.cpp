#include <opfuzz/generators/attributes.h>

#include <algorithm>
#include <cmath>

#include "generators/edges.h"

namespace opfuzz {
namespace {

int rank_of(const Call& call) { return call.inputs[0].shape.rank(); }

template <class Draw>
AttributeSpec with_ints(AttributeSpec spec, Draw draw) {
  spec.draw = [draw = std::move(draw)](Choices& choices, const Call& call, Attribute& value) {
    value.ints = draw(choices, call);
  };
  return spec;
}

AttributeSpec with_entries(AttributeSpec spec, attribute::EntryDraw draw) {
  // Square windows and even strides have fast paths of their own.
  const int evenness = spec.kind == AttributeKind::list ? 20 : 0;
  spec.draw = [evenness, draw = std::move(draw)](Choices& choices, const Call& call,
                                                 Attribute& value) {
    const bool is_even = choices.percent(evenness);
    for (int i = 0; i < value.ints.rank(); ++i)
      value.ints[i] = is_even && i > 0 ? value.ints[0] : draw(choices, call, i);
  };
  return spec;
}

int64_t conform_entry(Choices& choices, const AttributeSpec& spec, const ExtentLimit& limit,
                      int rank, int64_t entry) {
  if (limit.admits(entry)) return entry;
  if (spec.kind == AttributeKind::axis || spec.kind == AttributeKind::axes) {
    const int64_t other_spelling = entry < 0 ? entry + rank : entry - rank;
    if (limit.admits(other_spelling)) return other_spelling;
  }
  if (!limit.one_of.empty()) return choices.pick_from(limit.one_of);
  const int64_t multiple = entry / limit.multiple_of * limit.multiple_of;
  return std::clamp(multiple, limit.min, std::max(limit.min, limit.max));
}

}  // namespace

int64_t draw_axis(Choices& choices, int rank) {
  const int64_t axis = choices.percent(30) ? rank - 1 : choices.below(rank);
  return choices.percent(50) ? axis - rank : axis;
}

Dims draw_axes(Choices& choices, int rank) {
  const Dims order = draw_permutation(choices, rank);
  const int64_t count = choices.percent(92) ? choices.between(std::min(rank, 1), rank) : 0;
  Dims axes = order.range(0, count);
  if (choices.percent(60)) std::ranges::sort(axes);
  const int negative = choices.pick({0, 0, 50, 100});
  for (int64_t& axis : axes) axis -= choices.percent(negative) ? rank : 0;
  return axes;
}

Dims draw_permutation(Choices& choices, int rank) {
  Dims order = all_axes(rank);
  choices.shuffle(order);
  return order;
}

Dims nth_permutation(int rank, int64_t n) {
  Shape radices;
  for (int radix = rank; radix > 0; --radix) radices.push_back(radix);
  Dims unused = all_axes(rank);
  Dims order;
  for (const int64_t digit : unravel(n, radices)) {
    order.push_back(unused[digit]);
    unused = unused.without(digit);
  }
  return order;
}

double draw_bound(Choices& choices, AttributeKind kind, DType result_dtype, double lower) {
  const double open = open_bound(kind, result_dtype).real;
  if (choices.percent(45)) return open;
  const bool is_lower = kind == AttributeKind::lower_bound;
  if (!is_lower && std::isfinite(lower) && choices.percent(3)) return lower;
  // Mostly so far out that it leaves most results as they are.
  double bound = is_lower ? choices.pick({0.0, 0.0, -1.0, -6.0, -40.0, 0.25})
                          : choices.pick({6.0, 6.0, 1.0, 40.0, -0.25});
  if (!is_float(result_dtype)) {
    const double reach = std::min(format_of(result_dtype).max - lowest_of(result_dtype), 0x1p16);
    const double inward =
        1 + std::floor(reach * choices.fraction() / (choices.percent(80) ? 4 : 1));
    const double end = is_lower ? std::max(open, -reach) : std::min(open, reach);
    bound = is_lower ? end + inward : end - inward;
  }
  bound = static_cast<double>(rounded_to(result_dtype, bound));
  return is_lower ? bound : std::max(bound, lower);
}

void conform(Choices& choices, const AttributeSpec& spec, const AttributeLimit& limit,
             const Operand& first_input, Attribute& value) {
  if (limit.admits(spec, value)) return;
  if (!limit.one_of.empty()) {
    value = choices.pick_from(limit.one_of);
  } else if (is_real(spec.kind)) {
    value.real = std::clamp(value.real, limit.min_real, limit.max_real);
  }
  for (int64_t& entry : value.ints) {
    entry = conform_entry(choices, spec, limit.entries, first_input.shape.rank(), entry);
  }
}

namespace attribute {

AttributeSpec flag(bool plain) {
  AttributeSpec spec = integer(0, 1);
  spec.kind = AttributeKind::flag;
  spec.plain = plain ? 1 : 0;
  return spec;
}

AttributeSpec transposes(int input) {
  return {.kind = AttributeKind::flag, .min = 0, .max = 1, .transposes = input};
}

AttributeSpec integer(int64_t min, int64_t max) {
  return with_ints({.plain = std::clamp<int64_t>(0, min, max), .min = min, .max = max},
                   [=](Choices& choices, const Call&) { return Dims{choices.between(min, max)}; });
}

AttributeSpec real(std::initializer_list<float> usual, float low, float high) {
  AttributeSpec spec{.kind = AttributeKind::real};
  for (const float value : usual) spec.usual.push_back({.real = value});
  spec.draw = [=, usual = spec.usual](Choices& choices, const Call&, Attribute& value) {
    value.real = choices.percent(75) ? choices.pick_from(usual).real
                                     : static_cast<float>(low + (high - low) * choices.fraction());
  };
  return spec;
}

AttributeSpec element() {
  AttributeSpec spec{.kind = AttributeKind::element, .usual = {{.real = 0}, {.real = 1}}};
  spec.draw = [](Choices& choices, const Call& call, Attribute& drawn) {
    const DType dtype = call.inputs[0].dtype;
    long double value = 0;
    if (choices.percent(80)) {
      value = choices.percent(50) ? draw_edge(choices, dtype) : 200 * choices.fraction() - 100;
    }
    // An i64 must also survive the trip through the attribute's double.
    const long double largest = format_of(dtype).max;
    if (std::isfinite(value)) value = std::clamp(value, -largest, largest);
    drawn.real = static_cast<double>(rounded_to(dtype, value));
  };
  return spec;
}

AttributeSpec text(std::initializer_list<std::string_view> choices) {
  AttributeSpec spec{.kind = AttributeKind::text};
  for (const std::string_view choice : choices) spec.usual.push_back({.text = std::string(choice)});
  spec.draw = [usual = spec.usual](Choices& source, const Call&, Attribute& value) {
    value = source.pick_from(usual);
  };
  return spec;
}

AttributeSpec lower_bound() { return {.kind = AttributeKind::lower_bound}; }
AttributeSpec upper_bound() { return {.kind = AttributeKind::upper_bound}; }

AttributeSpec axis() {
  return with_ints({.kind = AttributeKind::axis}, [](Choices& choices, const Call& call) {
    return Dims{draw_axis(choices, rank_of(call))};
  });
}

AttributeSpec position() { return {.kind = AttributeKind::position}; }

AttributeSpec dimension() { return {.kind = AttributeKind::dimension, .plain = 1, .min = 1}; }

AttributeSpec axes() {
  return with_ints({.kind = AttributeKind::axes}, [](Choices& choices, const Call& call) {
    return draw_axes(choices, rank_of(call));
  });
}

AttributeSpec permutation() {
  return with_ints({.kind = AttributeKind::permutation}, [](Choices& choices, const Call& call) {
    return draw_permutation(choices, rank_of(call));
  });
}

AttributeSpec per_axis(int repeats, EntryDraw draw, int64_t plain) {
  return with_entries({.kind = AttributeKind::per_axis, .plain = plain, .repeats = repeats},
                      std::move(draw));
}

AttributeSpec per_listed_axis(EntryDraw draw, int64_t plain) {
  return with_entries(
      {.kind = AttributeKind::per_listed_axis, .plain = plain, .min = INT64_MIN, .max = INT64_MAX},
      std::move(draw));
}

AttributeSpec list(int length, int64_t min, EntryDraw draw) {
  return with_entries({.kind = AttributeKind::list, .plain = min, .min = min, .repeats = length},
                      std::move(draw));
}

AttributeSpec list(int64_t min, std::function<Dims(Choices&, const Call&)> draw) {
  return with_ints({.kind = AttributeKind::list, .plain = std::max<int64_t>(min, 1), .min = min},
                   std::move(draw));
}

}  // namespace attribute
}  // namespace opfuzz
