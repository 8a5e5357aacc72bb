#pragma once

#include <opfuzz/core/formula.h>

#include <algorithm>

namespace opfuzz::oracle {

/// Consecutive elements of a view that lie in its source as evenly spaced rows of evenly spaced
/// elements.
struct Run {
  int64_t offset;  ///< Negative where the view shows its background.
  int64_t stride;
  int64_t count;
  int64_t rows = 1;
  int64_t row_stride = 0;

  bool is_hole() const { return offset < 0; }
  int64_t size() const { return count * rows; }
};

/// Calls `visit` with each run of the view's elements from `start` to `start + count`.
template <class Visitor>
void for_each_run(const IndexMap& map, const int64_t* tables, int64_t start, int64_t count,
                  const Visitor& visit) {
  const int inner = map.shape.rank() - 1;
  const int64_t length = map.shape[inner];
  const int64_t* table = tables + map.table_start;
  const auto term = [&](int axis, int64_t i) {
    return axis == map.table_axis ? table[i] : i * map.strides[axis];
  };
  Index index = unravel(start, map.shape);
  int64_t row = map.offset;
  for (int axis = 0; axis < inner; ++axis) row += term(axis, index[axis]);
  for (int64_t i = index[inner]; count > 0;) {
    Run run{row + term(inner, i), map.strides[inner], std::min(count, length - i)};
    if (inner == map.table_axis && run.count > 1) {
      const int64_t longest = run.count;
      const bool same_kind = (table[i] < 0) == (table[i + 1] < 0);
      run.stride = same_kind ? table[i + 1] - table[i] : 0;
      run.count = 1;
      while (run.count < longest && table[i + run.count] == table[i] + run.count * run.stride) {
        ++run.count;
      }
    }
    i += run.count;
    if (run.count == length && count >= 2 * length && map.table_axis != inner - 1) {
      run.rows = std::min(count / length, map.shape[inner - 1] - index[inner - 1]);
      run.row_stride = map.strides[inner - 1];
      index[inner - 1] += run.rows - 1;
      row += (run.rows - 1) * run.row_stride;
    }
    visit(run);
    count -= run.size();
    if (i < length || count == 0) continue;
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

/// Copies the runs one after another, and skips over the holes. It works in whole cache lines, so
/// it may read and write up to one past the end.
template <class T>
void gather(std::span<const Run> runs, const T* source, T* __restrict to) {
  constexpr int64_t kLine = Elements::kSpareBytes / sizeof(T);
  for (const auto& [offset, stride, count, rows, row_stride] : runs) {
    const auto each_row = [from = source + std::max<int64_t>(offset, 0), to, length = count,
                           height = rows, step = row_stride](int64_t width, const auto& copy) {
      for (int64_t row = 0; row < height; ++row) {
        for (int64_t i = 0; i < length; i += width)
          copy(from + row * step, i, to + row * length + i);
      }
    };
    if (offset >= 0 && stride == 1) {
      each_row(kLine, [](const T* from, int64_t i, T* line) {
        std::memcpy(line, from + i, kLine * sizeof(T));
      });
    } else if (offset >= 0 && stride == 0) {
      each_row(kLine, [](const T* from, int64_t, T* line) {
        std::array<T, kLine> copies;
        copies.fill(*from);
        std::memcpy(line, copies.data(), sizeof copies);
      });
    } else if (offset >= 0 && count < rows) {
      for (int64_t i = 0; i < count; ++i) {
        const T* from = source + offset + i * stride;
#pragma GCC unroll 4
        for (int64_t row = 0; row < rows; ++row) to[row * count + i] = from[row * row_stride];
      }
    } else if (offset >= 0) {
      for (int64_t row = 0; row < rows; ++row) {
        const T* from = source + offset + row * row_stride;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) to[row * count + i] = from[i * stride];
      }
    }
    to += count * rows;
  }
}

}  // namespace opfuzz::oracle
