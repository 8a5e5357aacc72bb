#pragma once

#include <algorithm>
#include <utility>

#include "oracles/evaluation/elementary.h"
#include "oracles/intervals/interval_rows.h"

namespace opfuzz::oracle {

/// The totals of a contraction's sums of products.
///
/// The vector version gets them from matrix products of midpoints and radii, which lie inside the
/// true totals. Rows with an infinity or a NaN, and the scalar version, go term by term.
template <class V>
class Contraction {
 public:
  using Real = Scalar<V>;

  Contraction(const FlatNode& node, const Arithmetic& arithmetic, int64_t most_rows,
              Workspace& workspace)
      : node_(node),
        arithmetic_(arithmetic),
        a_(most_rows, node.length, workspace),
        b_(node.columns, node.length, workspace) {
    for (Real** matrix : {&sum_, &size_, &radius_}) {
      *matrix = workspace.allocate<Real>(kIsVector<V> ? most_rows * node.columns : 0);
    }
  }

  /// Calls `finish(totals, position, count)` for the tile's elements.
  template <class Source, class Finish>
  void run(Source& source, const Tile& tile, const Finish& finish) {
    const int64_t length = node_.length;
    const int64_t first = tile.row;
    const int64_t rows = tile.rows;
    const int64_t columns = tile.columns;
    const int64_t first_column = first / node_.rows * node_.columns + tile.column;
    if (first_column != first_column_ || columns != columns_)
      prepare(b_, source.kept(node_.operands[1], first_column * length, columns * length), columns);
    first_column_ = first_column;
    columns_ = columns;
    const bool has_addend = node_.operands[2] >= 0;
    const Block<Real> addend =
        has_addend
            ? source.kept(node_.operands[2], first * node_.columns + tile.column, rows * columns)
            : Block<Real>{};
    prepare(a_, source.streamed(node_.operands[0], first * length, rows * length), rows);
    // Midpoints and radii lose too much where a few wide terms decide the sum.
    constexpr int64_t kFewTerms = 4;
    // With one side wide they lose nothing, and so give whole ends for integers.
    const bool are_enough = node_.is_integer() ? !(a_.is_wide && b_.is_wide)
                                               : length > kFewTerms || !(a_.is_wide || b_.is_wide);
    const bool by_matrices = kIsVector<V> && are_enough;
    if constexpr (kIsVector<V>) {
      if (by_matrices) multiply_matrices(rows);
    }
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; column += kWidth<V>) {
        const int64_t position = row * columns + column;
        Totals<V> totals =
            by_matrices ? mostly_from_matrices(row, column) : term_by_term(row, column);
        totals.count = lesser(splat<V>(a_.count[row]), load<V>(b_.count + column));

        totals.granule =
            totals.count == 0 ? totals.granule : a_.granule[row] * load<V>(b_.granule + column);
        totals.largest = lesser(a_.largest[row] * load<V>(b_.largest + column),
                                greater(totals.positive, totals.negative));
        if (arithmetic_.matmul_operands && arithmetic_.numerics.splits_products())
          count_parts(totals);
        if (has_addend) totals.add(interval_at<V>(addend, position));
        finish(totals, position, columns - column);
      }
    }
  }

 private:
  /// Each term is three products. With e for a ULP of the parts, the high parts' product exceeds
  /// the whole by about e of it, and the other two, of either sign, add up to no more than that
  /// again. So a sum may overflow where the exact one does not. Operands with a granule have no low
  /// part.
  OPFUZZ_INLINE void count_parts(Totals<V>& totals) const {
    const Real excess = 4 * arithmetic_.matmul_operands->unit_roundoff();
    const V parts = totals.granule == 0 ? (totals.positive + totals.negative) * excess : V{};
    totals.count *= 3;
    totals.positive += parts;
    totals.negative += parts;
    totals.largest = totals.granule == 0 ? totals.largest * (1 + excess) : totals.largest;
  }

  /// One operand's rows, as the kernel may have converted them.
  struct Side {
    Side(int64_t rows, int64_t length, Workspace& workspace) {
      for (Real** line : {&count, &granule, &largest}) *line = workspace.allocate<Real>(rows);
      for (Real** matrix : {&middle, &size, &radius})
        *matrix = workspace.allocate<Real>(rows * length);
      for (size_t lane = 0; lane < 3; ++lane)
        converted.lanes[lane] = workspace.allocate<Real>(rows * length);
    }
    Block<Real> terms;
    Block<Real> converted;
    Real* middle = nullptr;
    Real* size = nullptr;
    Real* radius = nullptr;
    Real* count = nullptr;
    Real* granule = nullptr;
    Real* largest = nullptr;  ///< Infinite if the row may hold an infinity or a NaN.
    bool is_wide = false;
  };

  void prepare(Side& side, const Block<Real>& terms, int64_t rows) const {
    const int64_t length = node_.length;
    side.terms = terms;
    if (const std::optional<Format> format = arithmetic_.matmul_operands;
        format && !node_.is_integer()) {
      const bool flushes =
          arithmetic_.compute.flush_below > 0 || arithmetic_.flush_below(DType::f16) > 0;
      const Real below = flushes ? format->min_normal : 0;
      const bool splits = arithmetic_.numerics.splits_products();
      for (int64_t i = 0; i < rows * length; i += kWidth<V>) {
        const Interval<V> x = interval_at<V>(terms, i);
        // Declared precision is a floor, so a kernel that may cut its operands may split them too.
        const Interval<V> split = split_operand(x, *format, below);
        // An infinite high part leaves NaN for the low one.
        const Interval<V> operand = splits
                                        ? choose(absolute(x).hi > format->max, anything<V>(), split)
                                        : hull(matmul_operand(x, *format), split);
        put_interval(side.converted, i, flushed(operand, below));
      }
      side.terms = side.converted;
    }
    reduce_rows<V, OfIntervals<V, Totals<V>>>(
        length, rows, rows * length, [&](int64_t, int64_t) { return side.terms; },
        [&](const Totals<V>& row, int64_t position, int64_t count) {
          const auto is_finite = row.positive + row.negative < kInfinity<V> && row.nan == 0;
          const V largest = is_finite ? row.largest : splat<V>(kInfinity<V>);
          store_some(side.count + position, row.count, count);
          store_some(side.granule + position, row.granule, count);
          store_some(side.largest + position, largest, count);
        });
    if constexpr (kIsVector<V>) {
      V widest{};
      for (int64_t i = 0; i < rows * length; i += kWidth<V>) {
        const Interval<V> x = interval_at<V>(side.terms, i);
        const V middle = (x.lo + x.hi) / 2;
        const V radius = (x.hi - x.lo) / 2;
        store(side.middle + i, middle);
        store(side.size + i, magnitude(middle));
        if (side.terms.lanes[1] == nullptr) continue;
        store(side.radius + i, radius);
        widest = greater(lane_numbers<V>() < static_cast<Real>(rows * length - i) ? radius : V{},
                         widest);
      }
      side.is_wide = first_lane(greatest(widest)) > 0;
    }
  }

  void multiply_matrices(int64_t rows) {
    const auto add = [&](const Real* a, const Real* b, Real* product) {
      add_product(a, b, rows, columns_, node_.length, product);
    };
    for (Real* matrix : {sum_, size_, radius_}) std::fill_n(matrix, rows * columns_, 0);
    add(a_.middle, b_.middle, sum_);
    add(a_.size, b_.size, size_);
    if (a_.is_wide) add(a_.radius, b_.size, radius_);
    if (!b_.is_wide) return;
    for (int64_t i = 0; a_.is_wide && i < rows * node_.length; ++i) {
      a_.size[i] = greater<Real>(a_.size[i] - a_.radius[i], 0);
    }
    add(a_.size, b_.radius, radius_);
  }

  /// Each lane decides for itself, so that the width of a vector changes nothing.
  OPFUZZ_INLINE Totals<V> mostly_from_matrices(int64_t row, int64_t column) const {
    const int64_t position = row * columns_ + column;
    // One sign's total is a difference, which can lose a part that would overflow by itself.
    const auto is_safe = load<V>(size_ + position) < arithmetic_.accumulate.format.max * 0x1p40 &&
                         load<V>(b_.largest + column) + a_.largest[row] < kInfinity<V>;
    const auto needs_terms = !is_safe && lane_numbers<V>() < static_cast<Real>(columns_ - column);
    if (!any_lane(needs_terms)) return from_matrices(position);
    return blend<V>(needs_terms, term_by_term(row, column), from_matrices(position));
  }

  OPFUZZ_INLINE Totals<V> from_matrices(int64_t position) const {
    const V sum = load<V>(sum_ + position);
    const V size = load<V>(size_ + position);
    const V radius = load<V>(radius_ + position);
    // An end that is far smaller than the radius is lost to the products' own rounding errors.
    const V noise = radius * (node_.is_integer() ? 0 : static_cast<Real>(node_.length) * 0x1p-50);
    // The radii belong to both signs' terms. Only an end of the sum shows to which.
    return {.lo = sum - (radius - noise),
            .hi = sum + (radius - noise),
            .positive = greater(greater((size + sum) / 2, sum + radius) - noise, V{}),
            .negative = greater(greater((size - sum) / 2, radius - sum) - noise, V{})};
  }

  [[gnu::flatten]] Totals<V> term_by_term(int64_t row, int64_t column) const {
    const int64_t length = node_.length;
    const int64_t columns = std::min(kWidth<V>, columns_ - column);
    const bool are_points = a_.terms.lanes[1] == nullptr && b_.terms.lanes[1] == nullptr;
    const auto times = [=](Interval<V> a, Interval<V> b) {
      return are_points ? point(a.lo * b.lo) : multiply(a, b);
    };
    Totals<V> totals;
    if (length < 2 * kWidth<V>) {
      for (int64_t i = 0; i < length; ++i) {
        totals.add_value(
            times(interval_strided<V>(a_.terms, row * length + i, 0, 1),
                  interval_strided<V>(b_.terms, column * length + i, length, columns)));
      }
      return totals;
    }
    for (int64_t lane = 0; lane < columns; ++lane) {
      Totals<V> sum;
      for (int64_t i = 0; i < length; i += kWidth<V>) {
        const auto terms = [&](const Side& side, int64_t line) {
          return read_interval<V>(side.terms, [&](const Real* from) {
            return first_lanes(load<V>(from + line * length + i), length - i, V{});
          });
        };
        sum.add_value(times(terms(a_, row), terms(b_, column + lane)));
      }
      totals = with_lane<V>(totals, lane, sum.across_lanes());
    }
    return totals;
  }

  const FlatNode& node_;
  const Arithmetic& arithmetic_;
  Side a_;
  Side b_;
  int64_t first_column_ = -1;  ///< These two say which columns `b_` holds.
  int64_t columns_ = 0;
  Real* sum_ = nullptr;
  Real* size_ = nullptr;
  Real* radius_ = nullptr;
};

}  // namespace opfuzz::oracle
