#pragma once

// Estimates of sums and contractions. See `summed` for the errors that they stay inside.

#include "oracles/estimates/estimate.h"
#include "oracles/evaluation/elementary.h"
#include "oracles/intervals/interval_rows.h"

namespace opfuzz::oracle {

/// Lower bounds on the totals of a row's intervals. Positive terms need only their sum.
template <class V, bool OnlySum, bool HasRadius>
struct EstimatedTotals {
  V sum{};
  V size{};
  V count{};
  V radius{};

  template <class Read>
  OPFUZZ_INLINE void add(const Block<Scalar<V>>& terms, const Read& read) {
    const V term = read(terms.lanes[0], 0);
    sum += term;
    if constexpr (HasRadius) radius += read(terms.lanes[1], 0);
    if constexpr (OnlySum) return;
    size += magnitude(term);
    count = term == 0 ? count : count + 1;
  }
  OPFUZZ_INLINE EstimatedTotals across_lanes() const {
    if constexpr (OnlySum) return {total(sum)};
    return {total(sum), total(size), total(count), HasRadius ? total(radius) : V{}};
  }
};

/// The error of one kind of sum.
struct SumError {
  /// `share` is the relative error of each term.
  SumError(const FlatNode& node, const Arithmetic& arithmetic, double term_share)
      : share(term_share),
        rule(arithmetic.sum_rule(node.step, node.length)),
        least_terms(arithmetic.is_running_mean(node.step) ? static_cast<double>(node.length) : 0),
        can_be_exact(share == 0 && !arithmetic.is_running_mean(node.step)),
        unit_roundoff(arithmetic.accumulate.format.unit_roundoff()) {}

  /// The relative error of a running mean of positive terms.
  double total_share() const { return compound(share, rule.first_order(least_terms)); }

  /// What divides every term divides their sum, so this finds every sum that may be exact.
  template <class V>
  OPFUZZ_INLINE auto may_be_exact(V sum, V size) const {
    return size * unit_roundoff < granule_of(sum);
  }

  template <class V>
  OPFUZZ_INLINE V radius(V sum, V size, V count, V radii) const {
    size = lesser(size, splat<V>(kHuge<V>));
    V growth = lesser(rule.first_order(greater(count, splat<V>(least_terms))), splat<V>(1));
    if (can_be_exact) growth = may_be_exact(sum, size) ? V{} : growth;
    // Rounding never takes a sum across zero, so only what lies outside the radii counts for it.
    return size * (growth + share) + radii * (1 - share - growth);
  }

  double share;
  SumRule rule;
  double least_terms;  ///< A running mean counts its zeros too.
  bool can_be_exact;
  double unit_roundoff;
};

/// A contraction costs one matrix product. Its error is that of the first few terms alone, since
/// the bound for the worst order of summing is far beyond what kernels lose.
template <class V>
class EstimatedContraction {
 public:
  using Real = Scalar<V>;
  static constexpr int64_t kCountedTerms = 16;

  EstimatedContraction(const FlatNode& node, int64_t most_rows, Workspace& workspace)
      : node_(node),
        counted_(std::min(node.length, kCountedTerms)),
        a_(most_rows, counted_, workspace),
        b_(node.columns, counted_, workspace),
        size_(workspace.allocate<Real>(most_rows * node.columns)),
        radius_(workspace.allocate<Real>(most_rows * node.columns)) {}

  /// About how many times wider the true intervals are.
  double understatement() const {
    return counted_ == 0 ? 1 : static_cast<double>(node_.length) / static_cast<double>(counted_);
  }

  /// Estimates `rows` rows, all of one batch, from `first` on.
  template <class Source>
  void run(Source& source, int64_t first, int64_t rows, const SumError& error,
           const Block<Real>& to) {
    const int64_t length = node_.length;
    const int64_t columns = node_.columns;
    const int64_t count = rows * columns;
    if (const int64_t batch = first / node_.rows; batch != std::exchange(batch_, batch)) {
      prepare(b_, source.kept(node_.operands[1], batch * columns * length, columns * length),
              columns);
    }
    Real* sums = to.lanes[0];
    std::fill_n(sums, count, 0);
    if (node_.operands[2] >= 0)
      std::copy_n(source.kept(node_.operands[2], first * columns, count).lanes[0], count, sums);
    prepare(a_, source.streamed(node_.operands[0], first * length, rows * length), rows);
    add_product(a_.terms.lanes[0], b_.terms.lanes[0], rows, columns, length, sums);
    if (to.lanes[1] == nullptr) return;

    const auto multiply = [&](const Real* a, const Real* b, Real* product) {
      std::fill_n(product, count, 0);
      add_product(a, b, rows, columns, counted_, product);
    };
    multiply(a_.size, b_.size, size_);
    const bool left_has_radius = a_.terms.lanes[1] != nullptr;
    const bool has_radius = left_has_radius || b_.terms.lanes[1] != nullptr;
    if (has_radius)
      left_has_radius ? multiply(a_.radius, b_.size, radius_)
                      : multiply(a_.size, b_.radius, radius_);
    const Real per_term = 1 / static_cast<Real>(std::max<int64_t>(counted_, 1));
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; column += kWidth<V>) {
        const int64_t at = row * columns + column;
        const V sum = load<V>(sums + at);
        const V size = load<V>(size_ + at);
        // The addend is a term without the factors' errors.
        const V least_size =
            node_.operands[2] < 0 || error.share == 0 ? greater(size, magnitude(sum)) : size;
        const V terms = lesser(splat<V>(a_.count[row]), load<V>(b_.count + column));
        const V radii = has_radius ? load<V>(radius_ + at) : V{};
        store_some(to.lanes[1] + at, error.radius(sum, least_size, terms, radii), count - at);
        store_some(to.lanes[Block<Real>::kScaleLane] + at, size * per_term, count - at);
      }
    }
  }

 private:
  struct Side {
    Side(int64_t rows, int64_t counted, Workspace& workspace)
        : count(workspace.allocate<Real>(rows)),
          size(workspace.allocate<Real>(rows * counted)),
          radius(workspace.allocate<Real>(rows * counted)) {}

    Block<Real> terms;
    Real* count;  ///< Of each row's terms that are not zero.
    Real* size;   ///< These two hold only the counted terms.
    Real* radius;
  };

  void prepare(Side& side, const Block<Real>& terms, int64_t rows) const {
    const int64_t length = node_.length;
    side.terms = terms;
    reduce_rows<V, EstimatedTotals<V, false, false>>(
        length, rows, rows * length, [&](int64_t, int64_t) { return terms; },
        [&](const auto& totals, int64_t row, int64_t count) {
          store_some(side.count + row, totals.count, count);
        });
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < counted_; i += kWidth<V>) {
        const int64_t from = row * length + i;
        store(side.size + row * counted_ + i, magnitude(load<V>(terms.lanes[0] + from)));
        if (terms.lanes[1] != nullptr)
          store(side.radius + row * counted_ + i, load<V>(terms.lanes[1] + from));
      }
    }
  }

  const FlatNode& node_;
  int64_t counted_;
  Side a_;
  Side b_;
  Real* size_;
  Real* radius_;
  int64_t batch_ = -1;
};

}  // namespace opfuzz::oracle
