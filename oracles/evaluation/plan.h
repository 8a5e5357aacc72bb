#pragma once

#include <algorithm>
#include <array>

#include "oracles/evaluation/arithmetic.h"
#include "oracles/evaluation/flat_formula.h"
#include "oracles/evaluation/workspace.h"

namespace opfuzz::oracle {

/// Consecutive elements of one node. Lanes that the node does not have are null.
template <class T>
struct Block {
  /// Where a sum keeps what `Step::term_summary` reads.
  static constexpr size_t kScaleLane = 3;
  std::array<T*, 4> lanes{};

  Block operator+(int64_t offset) const {
    Block moved = *this;
    for (T*& lane : moved.lanes) lane = lane == nullptr ? nullptr : lane + offset;
    return moved;
  }
};

/// How many of a contraction's rows are computed together.
inline constexpr int64_t kRowsForAll = 128;  ///< Where all elements will be read.
inline constexpr int64_t kRowsForFew = 1;

/// Short rows are taken enough at a time to fill a block.
inline int64_t chunk_rows(const FlatNode& node, int64_t least, int64_t block) {
  return std::max(least, block / std::max<int64_t>(1, node.columns));
}

/// The most rows of a chunk that belong to one matrix.
inline int64_t rows_at_once(const FlatNode& node, int64_t block) {
  return std::min(node.rows, chunk_rows(node, kRowsForAll, block));
}

/// Whole rows of one matrix of a contraction's result, or a part of one row.
struct Tile {
  int64_t row;  ///< Counted through all the matrices.
  int64_t rows;
  int64_t column;
  int64_t columns;
};

/// Splits elements of a contraction's result, and calls `visit(tile, elements_before_it)`.
template <class Visitor>
void for_each_tile(const FlatNode& node, int64_t start, int64_t count, const Visitor& visit) {
  for (int64_t done = 0; done < count;) {
    Tile tile{(start + done) / node.columns, 1, (start + done) % node.columns, 0};
    tile.columns = std::min(node.columns - tile.column, count - done);
    if (tile.columns == node.columns)
      tile.rows = std::min((count - done) / node.columns, node.rows - tile.row % node.rows);
    visit(tile, done);
    done += tile.rows * tile.columns;
  }
}

/// Reads the terms of a reduction's rows, counted from the start of row `first`.
template <class Source>
auto terms_of(const FlatNode& node, Source& source, int64_t first) {
  return [&node, &source, first](int64_t offset, int64_t count) {
    return source.read(node.operands[0], first * node.length + offset, count);
  };
}

}  // namespace opfuzz::oracle
