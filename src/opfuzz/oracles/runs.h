#pragma once

#include <opfuzz/core/formula.h>

#include <algorithm>

namespace opfuzz::oracle {

/// Consecutive elements of a view that lie evenly spaced in its source.
struct Run {
  int64_t offset;  ///< Negative where the view shows its background.
  int64_t stride;
  int64_t count;

  bool is_hole() const { return offset < 0; }
};

/// Calls `visit` with each run of the view's elements from `start` to `start + count`.
template <class Visitor>
void for_each_run(const IndexMap& map, const int64_t* tables, int64_t start, int64_t count,
                  const Visitor& visit) {
  const int inner = map.shape.rank() - 1;
  const int64_t* table = tables + map.table_start;
  const auto term = [&](int axis, int64_t i) {
    return axis == map.table_axis ? table[i] : i * map.strides[axis];
  };
  Index index = unravel(start, map.shape);
  int64_t row = map.offset;
  for (int axis = 0; axis < inner; ++axis) row += term(axis, index[axis]);
  for (int64_t i = index[inner]; count > 0;) {
    if (i == 0 && inner > 0 && map.table_axis < inner - 1) {
      // Whole rows that differ only along the next axis out need none of the bookkeeping below.
      const int64_t length = map.shape[inner];
      const int64_t step = map.strides[inner - 1];
      const int64_t stride = map.strides[inner];
      int64_t at = index[inner - 1];
      for (const int64_t last = map.shape[inner - 1] - 1; count > length && at < last;
           ++at, row += step, count -= length) {
        visit(Run{row, stride, length});
      }
      index[inner - 1] = at;
    }
    Run run{row + term(inner, i), map.strides[inner], std::min(count, map.shape[inner] - i)};
    if (inner == map.table_axis && run.count > 1) {
      const int64_t longest = run.count;
      const bool same_kind = (table[i] < 0) == (table[i + 1] < 0);
      run.stride = same_kind ? table[i + 1] - table[i] : 0;
      run.count = 1;
      while (run.count < longest && table[i + run.count] == table[i] + run.count * run.stride) {
        ++run.count;
      }
    }
    visit(run);
    count -= run.count;
    i += run.count;
    if (i < map.shape[inner] || count == 0) continue;
    i = 0;
    for (int axis = inner - 1; axis >= 0; --axis) {
      row -= term(axis, index[axis]);
      const bool carries = ++index[axis] == map.shape[axis];
      if (carries) index[axis] = 0;
      row += term(axis, index[axis]);
      if (!carries) break;
    }
  }
}

/// Copies the runs one after another, and skips over the holes.
template <class T>
void gather(std::span<const Run> runs, const T* source, T* __restrict to) {
  constexpr int64_t kShortRun = 4;
  for (const auto [offset, stride, count] : runs) {
    if (offset >= 0 && count <= kShortRun) {
      // Writing the last element again is cheaper than a loop.
      for (int64_t i = 0; i < kShortRun; ++i) {
        const int64_t at = std::min(i, count - 1);
        to[at] = source[offset + at * stride];
      }
    } else if (offset >= 0 && stride == 1) {
      for (int64_t i = 0; i < count; ++i) to[i] = source[offset + i];
    } else if (offset >= 0 && stride == 0) {
      std::fill_n(to, count, source[offset]);
    } else if (offset >= 0) {
      for (int64_t i = 0; i < count; ++i) to[i] = source[offset + i * stride];
    }
    to += count;
  }
}

}  // namespace opfuzz::oracle
