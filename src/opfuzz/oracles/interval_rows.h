#pragma once

// Reductions of rows of intervals.

#include <opfuzz/oracles/interval_lanes.h>
#include <opfuzz/oracles/sums.h>

namespace opfuzz::oracle {

/// Feeds `count` rows to accumulators, and calls `finish(accumulator, first_row, rows)` on each.
/// `read(start, count)` gives at most `block` elements. Several rows must fit one block.
template <class V, class Accumulator, class Read, class Finish>
void reduce_rows(int64_t length, int64_t count, int64_t block, const Read& read,
                 const Finish& finish) {
  constexpr int64_t width = kWidth<V>;
  const auto add_span = [](Accumulator& accumulator, const Block<Scalar<V>>& terms, int64_t size) {
    Accumulator local = accumulator;
    int64_t i = 0;
    for (; i + width <= size; i += width) local.add(interval_at<V>(terms, i));
    if (i < size) {
      const auto inside = lane_numbers<V>() < static_cast<Scalar<V>>(size - i);
      local.add(choose(inside, interval_at<V>(terms, i), Accumulator::identity()));
    }
    accumulator = local;
  };
  if (length > block) {
    Accumulator accumulator;
    for (int64_t done = 0; done < length; done += block) {
      const int64_t size = std::min(block, length - done);
      add_span(accumulator, read(done, size), size);
    }
    return finish(accumulator.across_lanes(), 0, 1);
  }
  const Block<Scalar<V>> terms = length == 0 ? Block<Scalar<V>>{} : read(0, count * length);
  // Short rows take a lane each.
  const bool lane_per_row = length < 4 * width && count > 1;
  for (int64_t row = 0; row < count; row += lane_per_row ? width : 1) {
    Accumulator accumulator;
    if (lane_per_row) {
      for (int64_t i = 0; i < length; ++i) {
        accumulator.add(interval_strided<V>(terms, row * length + i, length, count - row));
      }
    } else {
      add_span(accumulator, terms + row * length, length);
      accumulator = accumulator.across_lanes();
    }
    finish(accumulator, row, lane_per_row ? count - row : 1);
  }
}

/// The positions that can be the first of a row's largest. The first NaN wins.
template <class Real>
Interval<Real> possible_argmax(const Block<Real>& row, int64_t length, bool nan_unspecified) {
  Real surely_reached = -kInfinity<Real>;
  for (int64_t i = 0; i < length; ++i) {
    const Interval<Real> x = interval_at<Real>(row, i);
    if (x.nan != 0 || (nan_unspecified && is_nan(x.lo)))
      return {0, static_cast<Real>(length - 1), 0};
    if (is_nan(x.lo)) return point(static_cast<Real>(i));
    surely_reached = greater(x.lo, surely_reached);
  }
  Interval<Real> positions{-1, -1, 0};
  Real reached_before = -kInfinity<Real>;
  for (int64_t i = 0; i < length; ++i) {
    const Interval<Real> x = interval_at<Real>(row, i);
    if (x.hi >= surely_reached && (i == 0 || x.hi > reached_before)) {
      positions.hi = static_cast<Real>(i);
      if (positions.lo < 0) positions.lo = positions.hi;
    }
    reached_before = greater(x.lo, reached_before);
  }
  return positions;
}

}  // namespace opfuzz::oracle
