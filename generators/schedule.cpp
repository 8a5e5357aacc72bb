#include "generators/schedule.h"

#include <opfuzz/generators/shape.h>

namespace opfuzz {
namespace {

constexpr std::array<int, 10> kLargePowers{16, 12, 15, 10, 14, 16, 11, 13, 15, 12};
constexpr std::array<int, 4> kHugePowers{18, 20, 17, 19};
constexpr int64_t kRoundsPerHuge = 128;
constexpr int64_t kPlaceOfLongRows = 7;
constexpr std::array<int, 16> kRowPowers{12, 10, 15, 11, 13, 12, 14, 10,
                                         12, 13, 11, 15, 12, 10, 14, 16};

/// Many are whole numbers of the widest tiles, as the sizes of models are.
SizeGoal draw_long_rows(Choices& choices, int64_t threshold) {
  constexpr int64_t kUsualElements = 1 << 15;
  const int64_t length = choices.percent(30) ? threshold + threshold / 8 * choices.below(8)
                                             : draw_size_past(choices, threshold);
  const int64_t rows = choices.log_between(1, std::max<int64_t>(kUsualElements / threshold, 3));
  return {.elements = length * rows,
          .spread = AxisStyle::long_rows,
          .row_length = length,
          .rows = rows};
}

AxisStyle spread_at(int64_t place) {
  if (place == 20) return AxisStyle::panel;
  if (place % 4 == 1) return AxisStyle::short_axis;
  if (place % 8 == 3) return place == 3 ? AxisStyle::free : AxisStyle::long_axis;
  return place % 8 == 6 && place > 8 ? AxisStyle::block : AxisStyle::free;
}

}  // namespace

Slot slot_at(int64_t index, bool has_sums) {
  const int64_t round = index / kCasesPerRound;
  if (has_sums && index % kCasesPerRound == kPlaceOfLongRows)
    return {AxisStyle::long_rows, int64_t{1} << kRowPowers[round % kRowPowers.size()]};
  if (index % kCasesPerRound < kCasesPerRound - 1) return {spread_at(index % kCasesPerRound)};
  const int power = round % kRoundsPerHuge == kRoundsPerHuge - 1
                        ? kHugePowers[round / kRoundsPerHuge % kHugePowers.size()]
                        : kLargePowers[round % kLargePowers.size()];
  return {.threshold = int64_t{1} << power};
}

Slot draw_slot(Choices& choices, bool has_sums) {
  const int64_t place = choices.below(kCasesPerRound);
  if (has_sums && place == kPlaceOfLongRows && !choices.is_raw())
    return {AxisStyle::long_rows, int64_t{1} << choices.pick_from(kRowPowers)};
  if (place == kCasesPerRound - 1)
    return {.threshold = int64_t{1} << choices.pick_from(kLargePowers)};
  // A fuzzer's bytes spell the extents out.
  return {choices.is_raw() ? AxisStyle::free : spread_at(place)};
}

size_t draw_call_count(Choices& choices, const Slot& slot) {
  if (!choices.percent(12)) return 1;
  if (slot.is_large()) return 2;
  return choices.percent(5) ? choices.between(5, 12) : choices.between(2, 4);
}

SizeGoal draw_goal(Choices& choices, const Slot& slot) {
  if (slot.spread == AxisStyle::long_rows) return draw_long_rows(choices, slot.threshold);
  const int64_t products_per_element = slot.spread == AxisStyle::panel ? 80 : 24;
  constexpr int64_t kMostProducts = int64_t{1} << 23;
  int64_t elements = 4200;
  if (slot.is_large()) {
    elements = draw_size_past(choices, slot.threshold);
  } else if (slot.spread == AxisStyle::panel) {
    elements = 16000;
  } else if (slot.spread == AxisStyle::short_axis) {
    elements = 1100;
  } else if (slot.spread == AxisStyle::free && !choices.is_raw()) {
    elements = choices.pick({12, 12, 40, 40, 150, 150, 300, 1100, 4200});
  }
  return {.elements = elements,
          .is_floor = slot.is_large(),
          .products = std::min(elements * products_per_element, kMostProducts),
          .spread = slot.spread};
}

}  // namespace opfuzz
