#pragma once

#include "oracles/evaluation/elementary.h"
#include "oracles/integers/integer_domain.h"

namespace opfuzz::oracle {

/// IntegerDomain for the vectorised modules. A contraction whose sums doubles hold exactly, as
/// those of quantized tensors are, is done by the quick product of doubles.
class VectorIntegerDomain : public IntegerDomain {
 public:
  VectorIntegerDomain(const FlatFormula& formula, const Arithmetic& arithmetic,
                      Workspace& workspace)
      : IntegerDomain(formula, arithmetic, workspace), formula_(formula), workspace_(workspace) {}

  template <class Source>
  void reduce(int id, const Role& role, Source& source, int64_t start, int64_t count,
              const Lanes& to) {
    constexpr int64_t kWorthConverting = 4;
    const FlatNode& node = formula_.nodes[id];
    if (node.step != Step::contract ||
        std::min({node.rows, node.columns, node.length}) < kWorthConverting)
      return IntegerDomain::reduce(id, role, source, start, count, to);
    for_each_tile(node, start, count, [&](const Tile& tile, int64_t done) {
      if (!multiply(id, source, tile, to.lanes[0] + done))
        IntegerDomain::reduce(id, role, source, start + done, tile.rows * tile.columns, to + done);
    });
  }

 private:
  struct Matrices {
    double* left = nullptr;
    double* right = nullptr;
    double* product = nullptr;
    int64_t matrix = -1;  ///< Of the batch, whose right side is at hand.
    double largest_right = 0;
  };

  /// Returns a bound on the magnitudes.
  static double convert(const int64_t* __restrict from, int64_t count, double* __restrict to) {
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; ++i) {
      bits |= integers::bits(from[i] ^ (from[i] >> 63));
      to[i] = static_cast<double>(from[i]);
    }
    return static_cast<double>(bits) + 1;
  }

  /// Returns false if a sum might not be exact.
  template <class Source>
  bool multiply(int id, Source& source, const Tile& tile, int64_t* to) {
    const FlatNode& node = formula_.nodes[id];
    const int64_t length = node.length;
    if (matrices_.empty()) matrices_ = workspace_.make<Matrices>(formula_.nodes.size());
    Matrices& held = matrices_[id];
    if (held.left == nullptr) {
      const int64_t rows = rows_at_once(node, kBlock);
      held = {workspace_.allocate<double>(rows * length),
              workspace_.allocate<double>(node.columns * length),
              workspace_.allocate<double>(rows * node.columns)};
    }
    if (const int64_t matrix = tile.row / node.rows; std::exchange(held.matrix, matrix) != matrix) {
      const int64_t size = node.columns * length;
      held.largest_right =
          convert(source.kept(node.operands[1], matrix * size, size).lanes[0], size, held.right);
    }
    const double largest_left =
        convert(source.streamed(node.operands[0], tile.row * length, tile.rows * length).lanes[0],
                tile.rows * length, held.left);
    if (largest_left * held.largest_right * static_cast<double>(length) > 0x1p53) return false;
    const int64_t count = tile.rows * node.columns;
    std::fill_n(held.product, count, 0);
    add_product(held.left, held.right, tile.rows, node.columns, length, held.product);
    std::transform(held.product, held.product + count, to,
                   [](double sum) { return static_cast<int64_t>(sum); });
    if (node.operands[2] >= 0)
      std::transform(to, to + count,
                     source.kept(node.operands[2], tile.row * node.columns, count).lanes[0], to,
                     integers::plus);
    return true;
  }

  const FlatFormula& formula_;
  Workspace& workspace_;
  std::span<Matrices> matrices_;
};

}  // namespace opfuzz::oracle
