#pragma once

#include <opfuzz/oracles/arithmetic.h>

#include <algorithm>
#include <array>
#include <memory_resource>

namespace opfuzz::oracle {

/// What evaluation needs to know about a node, beyond the node itself.
struct Role {
  bool is_used = false;
  bool is_last = false;  ///< Only the store rounds after it.
  bool is_root = false;  ///< Its elements reach the output as they are.
  bool is_kept =
      false;  ///< Its elements stay in memory, since they are read out of order or twice.
  bool is_shared = false;
  bool is_reduced = false;
};

/// The roles of a formula's nodes in computing one output.
void assign_roles(const Formula& formula, const Formula::Output& output,
                  const Arithmetic& arithmetic, std::span<Role> roles);

/// Consecutive elements of one node. Lanes that the node does not have are null.
template <class T>
struct Block {
  /// Where a sum keeps its largest term.
  static constexpr size_t kScaleLane = 3;
  std::array<T*, 4> lanes{};

  Block operator+(int64_t offset) const {
    Block moved = *this;
    for (T*& lane : moved.lanes) lane = lane == nullptr ? nullptr : lane + offset;
    return moved;
  }
};

/// The rows of a contraction that a domain computes together.
template <class Domain>
int64_t chunk_rows(const Node& node) {
  return std::max(Domain::kMatrixRows, Domain::kBlock / std::max<int64_t>(1, node.columns));
}

/// The most of those that belong to one matrix.
template <class Domain>
int64_t rows_at_once(const Node& node) {
  return std::min(node.rows, chunk_rows<Domain>(node));
}

/// Splits whole rows of a contraction's result where a matrix ends, and calls `visit(first, rows)`.
template <class Visitor>
void for_each_matrix(const Node& node, int64_t start, int64_t count, const Visitor& visit) {
  const int64_t end = (start + count) / node.columns;
  for (int64_t row = start / node.columns; row < end;) {
    const int64_t rows = std::min(end - row, node.rows - row % node.rows);
    visit(row, rows);
    row += rows;
  }
}

/// Reads the terms of a reduction's rows, counted from the start of row `first`.
template <class Source>
auto terms_of(const Node& node, Source& source, int64_t first) {
  return [&node, &source, first](int64_t offset, int64_t count) {
    return source.read(node.operands[0], first * node.length + offset, count);
  };
}

/// Uninitialised memory that lives as long as one evaluation.
class Workspace {
 public:
  template <class T>
  T* allocate(int64_t count) {
    constexpr size_t kLine = 64;
    return static_cast<T*>(
        memory_.allocate(static_cast<size_t>(count) * sizeof(T) + 2 * kLine, kLine));
  }
  template <class T>
  std::span<T> make(size_t count) {
    T* items = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

 private:
  std::array<std::byte, 1 << 16> first_buffer_;
  std::pmr::monotonic_buffer_resource memory_{first_buffer_.data(), first_buffer_.size()};
};

}  // namespace opfuzz::oracle
