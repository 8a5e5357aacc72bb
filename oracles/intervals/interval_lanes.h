#pragma once

// Intervals in memory: a lane each for `lo`, `hi` and `nan`, or one lane if all are points.

#include "oracles/evaluation/plan.h"
#include "oracles/intervals/interval.h"

namespace opfuzz::oracle {

template <class V, class Read>
OPFUZZ_INLINE Interval<V> read_interval(const Block<Scalar<V>>& block, const Read& read) {
  const V lo = read(block.lanes[0]);
  if (block.lanes[1] == nullptr) return point(lo);
  return {lo, read(block.lanes[1]), read(block.lanes[2])};
}

template <class V>
OPFUZZ_INLINE Interval<V> interval_at(const Block<Scalar<V>>& block, int64_t i) {
  return read_interval<V>(block, [i](const Scalar<V>* lane) { return load<V>(lane + i); });
}

/// Element `i`, and then every `stride`th one, for up to `count` lanes.
template <class V>
OPFUZZ_INLINE Interval<V> interval_strided(const Block<Scalar<V>>& block, int64_t i, int64_t stride,
                                           int64_t count) {
  return read_interval<V>(
      block, [=](const Scalar<V>* lane) { return load_strided<V>(lane + i, stride, count); });
}

template <class V>
OPFUZZ_INLINE void put_interval(const Block<Scalar<V>>& block, int64_t i, Interval<V> value,
                                int64_t count = kWidth<V>) {
  store_some(block.lanes[0] + i, value.lo, count);
  if (block.lanes[1] == nullptr) return;
  store_some(block.lanes[1] + i, value.hi, count);
  store_some(block.lanes[2] + i, value.nan, count);
}

}  // namespace opfuzz::oracle
