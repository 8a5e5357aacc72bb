#pragma once

// Reductions of rows of intervals.

#include "oracles/intervals/interval_lanes.h"
#include "oracles/intervals/sums.h"

namespace opfuzz::oracle {

/// An accumulator of intervals, as `reduce_rows` feeds it.
template <class V, class Accumulator>
struct OfIntervals : Accumulator {
  template <class Read>
  OPFUZZ_INLINE void add(const Block<Scalar<V>>& terms, const Read& read) {
    Accumulator::add(read_interval<V>(terms, [&](const Scalar<V>* lane) {
      return read(lane, lane == terms.lanes[2] ? 0 : Accumulator::kIdentity);
    }));
  }
  OPFUZZ_INLINE OfIntervals across_lanes() const { return {Accumulator::across_lanes()}; }
};

/// The largest of a row of points, or with `Sign` -1 the smallest. NaN wins.
template <class V, int Sign>
struct PointExtreme {
  V signed_best = splat<V>(-kInfinity<V>);
  V nan{};

  template <class Read>
  OPFUZZ_INLINE void add(const Block<Scalar<V>>& terms, const Read& read) {
    const V term = read(terms.lanes[0], -Sign * kInfinity<V>);
    signed_best = greater(Sign > 0 ? term : -term, signed_best);
    nan = is_nan(term) ? term : nan;
  }
  OPFUZZ_INLINE PointExtreme across_lanes() const { return {greatest(signed_best), total(nan)}; }
  Interval<V> best(Scalar<V> /*below*/) const {
    return point(is_nan(nan) ? nan : signed_best * Sign);
  }
};

/// Feeds `count` rows to accumulators, and calls `finish(accumulator, first_row, rows)` with a row
/// in each lane. `read(start, count)` gives at most `block` elements. Several rows must fit one
/// block. An accumulator reads a lane of terms with a filler that leaves it unchanged.
template <class V, class Accumulator, class Read, class Finish>
void reduce_rows(int64_t length, int64_t count, int64_t block, const Read& read,
                 const Finish& finish) {
  using Real = Scalar<V>;
  constexpr int64_t width = kWidth<V>;
  const auto add_span = [](Accumulator sum, const Block<Real>& terms, int64_t from,
                           int64_t to) __attribute__((always_inline)) {
    for (; from + width <= to; from += width)
      sum.add(terms, [=](const Real* lane, Real) { return load<V>(lane + from); });
    if (from == to) return sum;
    sum.add(terms, [=](const Real* lane, Real filler) {
      return first_lanes(load<V>(lane + from), to - from, splat<V>(filler));
    });
    return sum;
  };
  if (length > block) {
    Accumulator sum;
    for (int64_t done = 0; done < length; done += block) {
      const int64_t size = std::min(block, length - done);
      sum = add_span(sum, read(done, size), 0, size);
    }
    return finish(sum.across_lanes(), 0, 1);
  }
  const Block<Real> terms = length == 0 ? Block<Real>{} : read(0, count * length);
  const bool is_short = length < 2 * width && count > 1;
  for (int64_t first = 0; first < count; first += width) {
    const int64_t rows = std::min(width, count - first);
    Accumulator sums;
    for (int64_t i = 0; is_short && i < length; ++i) {
      sums.add(terms, [=](const Real* lane, Real) {
        return load_strided<V>(lane + first * length + i, length, rows);
      });
    }
    for (int64_t row = 0; !is_short && row < rows; ++row) {
      const int64_t from = (first + row) * length;
      sums = with_lane<V>(sums, row, add_span({}, terms, from, from + length).across_lanes());
    }
    finish(sums, first, rows);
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
