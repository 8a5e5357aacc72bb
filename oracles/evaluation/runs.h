#pragma once

#include <algorithm>

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// Elements of a view that lie in its source as evenly spaced rows of evenly spaced elements.
struct Run {
  int64_t position;  ///< In the view, counted from where the reading began.
  int64_t pitch;     ///< From one row to the next, in the view.
  int64_t offset;    ///< Negative where the view shows its background.
  int64_t stride;
  int64_t count;
  int64_t row_stride;
  int64_t rows;

  bool is_hole() const { return offset < 0; }
};

/// Calls `visit` with each run of the view's elements from `start` to `start + count`.
template <class Visitor>
void for_each_run(const FlatFormula& formula, const IndexMap& map, int64_t start, int64_t count,
                  const Visitor& visit) {
  const int inner = map.shape.rank() - 1;
  const int64_t length = map.shape[inner];
  Index index = unravel(start, map.shape);
  const std::span<const Piece> pieces(formula.graph->pieces.data() + map.first_piece,
                                      map.piece_count);
  auto piece = map.pieced_axis < 0
                   ? pieces.begin()
                   : std::ranges::upper_bound(pieces, index[map.pieced_axis], {}, &Piece::end);
  const auto piece_along = [&](int axis) -> Piece {
    if (axis != map.pieced_axis) return {0, map.shape[axis], 0, map.strides[axis]};
    if (index[axis] < piece->begin) piece = pieces.begin();
    while (index[axis] >= piece->end) ++piece;
    return *piece;
  };
  for (int64_t position = 0; position < count;) {
    int64_t row = map.offset;
    Piece down{};
    for (int axis = 0; axis < inner; ++axis) {
      down = piece_along(axis);
      row += down.source(index[axis]);
    }
    const int64_t first = index[inner];
    const int64_t width = std::min(count - position, length - first);
    int64_t rows = width == length && inner > 0 ? down.end - index[inner - 1] : 1;
    if (rows * width > count - position) rows = (count - position) / width;
    for (int64_t& i = index[inner]; i < first + width;) {
      const Piece across = piece_along(inner);
      const int64_t end = std::min(across.end, first + width);
      visit(Run{position + i - first, length, row + across.source(i), across.stride, end - i,
                down.stride, rows});
      i = end;
    }
    position += rows * width;
    index[inner] = 0;
    for (int axis = inner - 1; axis >= 0 && (index[axis] += rows) == map.shape[axis]; --axis) {
      index[axis] = 0;
      rows = 1;
    }
  }
}

/// Writes nothing but the run's own elements.
template <class T>
void copy_exactly(const Run& run, const T* source, T* view) {
  const auto [position, pitch, offset, stride, count, row_stride, rows] = run;
  const bool is_tall = count < rows;
  const int64_t length = is_tall ? rows : count;
  const int64_t from_step = is_tall ? row_stride : stride;
  const int64_t to_step = is_tall ? pitch : 1;
  for (int64_t line = 0; line < (is_tall ? count : rows); ++line) {
    const T* __restrict from = source + offset + line * (is_tall ? stride : row_stride);
    T* __restrict to = view + position + line * (is_tall ? 1 : pitch);
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) to[i * to_step] = from[i * from_step];
  }
}

/// Copies the runs that are not holes. It works in whole cache lines where it can, and so may read
/// one past the end of the source, and write one into a hole or past the end of the view.
template <class T>
void gather(std::span<const Run> runs, const T* source, T* view) {
  using Line = std::array<T, Elements::kSpareBytes / sizeof(T)>;
  for (const Run& run : runs) {
    if (run.is_hole()) continue;
    const auto each_line = [=](const auto& line_at) {
      for (int64_t row = 0; row < run.rows; ++row) {
        const T* from = source + run.offset + row * run.row_stride;
        T* to = view + run.position + row * run.pitch;
        for (int64_t i = 0; i < run.count; i += std::tuple_size_v<Line>) {
          const Line line = line_at(from, i);
          std::memcpy(to + i, &line, sizeof line);
        }
      }
    };
    const bool is_in_order = run.rows == 1 || run.count == run.pitch;
    if (is_in_order && run.stride == 1) {
      each_line([](const T* from, int64_t i) {
        Line line;
        std::memcpy(&line, from + i, sizeof line);
        return line;
      });
    } else if (is_in_order && run.stride == 0) {
      each_line([](const T* from, int64_t) {
        Line line;
        line.fill(*from);
        return line;
      });
    } else {
      copy_exactly(run, source, view);
    }
  }
}

/// Fills the holes from a background that is laid out as the view is.
template <class T>
void fill_holes(std::span<const Run> runs, const T* background, T* view) {
  for (Run run : runs) {
    if (!run.is_hole()) continue;
    run.offset = run.position;
    run.stride = 1;
    run.row_stride = run.pitch;
    copy_exactly(run, background, view);
  }
}

}  // namespace opfuzz::oracle
