#include <opfuzz/generators/shape.h>

#include <algorithm>

namespace opfuzz {

int draw_rank(Choices& choices, int min_rank, int max_rank) {
  static constexpr std::array<int, kMaxRank + 1> kWeights{4, 22, 26, 20, 14, 7, 7};
  if (min_rank >= max_rank) return min_rank;
  return min_rank +
         choices.weighted(std::span(kWeights).subspan(min_rank, max_rank - min_rank + 1));
}

int64_t draw_extent(Choices& choices, int64_t max) {
  constexpr int64_t kSmall = 9;
  if (max <= 1) return 1;
  switch (choices.weighted({14, 32, 26, 16, 12})) {
    case 0: return 1;
    case 1: return choices.between(2, std::min(max, kSmall));
    case 2: {
      if (max < 4) break;
      const int64_t width = std::bit_floor(
          static_cast<uint64_t>(choices.log_between(4, std::min<int64_t>(max, 511))));
      const int64_t tiles = choices.log_between(1, std::min<int64_t>(max / width, 16));
      const int64_t extent = width * tiles + choices.pick({0, 0, -1, 1});
      return std::min(extent, max);
    }
    case 3: return choices.log_between(2, max);
    default: break;
  }
  return choices.between(2, max);
}

int64_t draw_size_past(Choices& choices, int64_t threshold) {
  switch (choices.weighted({15, 35, 50})) {
    case 0: return threshold;
    case 1: return threshold + choices.log_between(1, 127);
    default: return threshold + choices.below(threshold);
  }
}

Shape draw_shape(Choices& choices, int64_t max_elements, int min_rank, int max_rank) {
  Shape shape = Shape::filled(draw_rank(choices, min_rank, max_rank), 1);
  for (int64_t& extent : shape) {
    extent = draw_extent(choices, max_elements);
    max_elements /= extent;
  }
  choices.shuffle(shape);
  if (!shape.empty() && choices.percent(5)) shape[choices.below(shape.rank())] = 0;
  return shape;
}

}  // namespace opfuzz
