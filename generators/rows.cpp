#include "generators/rows.h"

#include <algorithm>
#include <cmath>

#include "generators/edges.h"

namespace opfuzz {
namespace {

/// Longer rows get only the patterns that touch a few elements. Whole tensors cover the rest.
constexpr int64_t kLongestRewrittenRow = 600;

class Row {
 public:
  Row(ValueWriter& writer, const Shape& shape, const Dims& axes, int64_t through)
      : writer_(writer),
        shape_(shape.permuted(axes)),
        strides_(dense_strides(shape).permuted(axes)) {
    start_ = through - offset_of(unravel(through, shape).permuted(axes), strides_);
  }

  int64_t size() const { return shape_.product(); }
  long double operator[](int64_t i) const { return writer_.values().value(position(i)); }
  void put(int64_t i, long double value) { writer_.put(position(i), value); }

  template <class Rule>
  void rewrite(int64_t begin, int64_t end, const Rule& rule) {
    for (int64_t i = begin; i < end; ++i) put(i, rule(i));
  }

 private:
  int64_t position(int64_t i) const { return start_ + offset_of(unravel(i, shape_), strides_); }

  ValueWriter& writer_;
  Shape shape_;
  Strides strides_;
  int64_t start_ = 0;
};

int64_t draw_place(Choices& choices, int64_t size) {
  return choices.percent(40) ? choices.pick<int64_t>({0, size - 1}) : choices.below(size);
}

void draw_pattern(Choices& choices, Row& row, DType dtype) {
  enum Pattern : uint8_t {
    spike,
    tie,
    special,
    constant,
    large_mean,
    negative,
    masked,
    cancelling
  };
  const int64_t size = row.size();
  const int whole = size <= kLongestRewrittenRow ? 1 : 0;
  const long double lowest = rounded_to(dtype, -std::numeric_limits<long double>::infinity());
  const int64_t place = draw_place(choices, size);
  const long double sample = row[place];
  const long double far = (std::fabs(sample) + 1) * choices.pick({4, 64, 4096});
  switch (choices.weighted({3, 3, 2, 2 * whole, 2 * whole, whole, 3 * whole, 2 * whole})) {
    case spike:
      return row.put(place, choices.percent(70) ? far * choices.sign() : draw_edge(choices, dtype));
    case tie: {
      const long double extreme = choices.percent(75) ? far : -far;
      row.put(place, extreme);
      return row.put(draw_place(choices, size), extreme);
    }
    case special:
      for (int count = choices.pick({1, 1, 2}); count > 0; --count) {
        const long double value = draw_special(choices, dtype);
        row.put(draw_place(choices, size), value);
      }
      return;
    case constant: {
      const long double value = choices.percent(40) ? draw_edge(choices, dtype) : sample;
      return row.rewrite(0, size, [&](int64_t) { return value; });
    }
    case large_mean: {
      const long double mean = far * choices.sign();
      return row.rewrite(0, size, [&](int64_t i) { return mean + row[i]; });
    }
    case negative:
      return row.rewrite(0, size, [&](int64_t i) { return -std::fabs(row[i]) - far / 4; });
    case masked: {
      const int64_t begin = choices.percent(60) ? 0 : place;
      const int64_t end = choices.percent(50) ? size : choices.between(begin, size);
      return row.rewrite(begin, end, [&](int64_t) { return lowest; });
    }
    default:
      return row.rewrite(size - size / 2, size, [&](int64_t i) { return -row[size - 1 - i]; });
  }
}

}  // namespace

void draw_row_patterns(Choices& choices, ValueWriter& writer, const Shape& shape,
                       const Dims& axes) {
  for (int count = choices.pick({1, 1, 2, 3}); count > 0; --count) {
    Row row(writer, shape, axes, draw_place(choices, writer.size()));
    draw_pattern(choices, row, writer.dtype());
  }
}

}  // namespace opfuzz
