#pragma once

// What a long sum typically loses, found by adding its terms up one by one. That is the worst of
// the usual orders, and no formula predicts it: terms of few bits, or far below the total, round
// with a bias.

#include <vector>

#include "oracles/evaluation/flat_formula.h"
#include "oracles/evaluation/plan.h"
#include "oracles/intervals/error_model.h"

namespace opfuzz::oracle {

/// Another order's errors are independent of this one's, and may well be a little larger.
inline constexpr double kSequentialMargin = 2;

/// Calls `visit(i, error)` with the error of each partial sum, from the first term or the last.
template <class Real, class Visitor>
void add_in_sequence(const std::vector<Real>& terms, bool is_backward, const Rounding& accumulate,
                     const Visitor& visit) {
  const auto run = [&]<class Sum>(Sum sum, const auto& plus) {
    Real exact = 0;
    for (size_t i = 0; i < terms.size(); ++i) {
      const Real term = terms[is_backward ? terms.size() - 1 - i : i];
      exact += term;
      sum = plus(sum, term);
      visit(i, std::fabs(sum - exact));
    }
  };
  const Format format = accumulate.format;
  if (accumulate.directed)
    return run(Real{}, [=](Real sum, Real term) { return rounded_down(sum + term, format); });
  if (format.precision == format_of(DType::f32).precision)
    return run(0.0F, [](float sum, Real term) { return sum + static_cast<float>(term); });
  run(Real{}, [=](Real sum, Real term) { return nearest(sum + term, format); });
}

template <class Real>
Real middle_at(const Block<Real>& block, int64_t i) {
  return block.lanes[1] == nullptr ? block.lanes[0][i]
                                   : (block.lanes[0][i] + block.lanes[1][i]) / 2;
}

template <class Real, class Source>
void read_terms(const FlatNode& node, Source& source, int64_t row, std::vector<Real>& terms) {
  const int64_t length = node.length;
  for (int64_t done = 0; done < length; done += Source::kBlock) {
    const int64_t count = std::min(Source::kBlock, length - done);
    const Block<Real> block = source.read(node.operands[0], row * length + done, count);
    for (int64_t i = 0; i < count; ++i) terms[done + i] = middle_at(block, i);
  }
}

/// Widens `count` results of a sum, a mean, a running sum or a contraction, from `start` on.
template <class Real, class Source>
[[gnu::noinline]] void widen_by_sequential_error(const FlatNode& node, const Rounding& accumulate,
                                                 Source& source, int64_t start, int64_t count,
                                                 const Block<Real>& results) {
  const int64_t length = node.length;
  std::vector<Real> terms(length);
  const auto widen = [&](int64_t i, Real error) {
    if (node.step == Step::mean) error /= static_cast<Real>(length);
    results.lanes[0][i] -= kSequentialMargin * error;
    results.lanes[1][i] += kSequentialMargin * error;
  };
  const auto widen_by_total = [&](int64_t i) {
    std::array<Real, 2> errors{};
    for (const size_t backward : {0U, 1U})
      add_in_sequence(terms, backward == 1, accumulate,
                      [&](size_t, Real error) { errors[backward] = error; });
    widen(i, std::max(errors[0], errors[1]));
  };
  if (node.step == Step::cumsum) {
    for (int64_t first = 0; first < count; first += length) {
      read_terms(node, source, (start + first) / length, terms);
      add_in_sequence(terms, false, accumulate,
                      [&](size_t i, Real error) { widen(first + static_cast<int64_t>(i), error); });
    }
    return;
  }
  Block<Real> left;
  for (int64_t i = 0; i < count; ++i) {
    if (node.step == Step::contract) {
      const int64_t row = (start + i) / node.columns;
      const int64_t column = (start + i) % node.columns;
      if (i == 0 || column == 0) left = source.streamed(node.operands[0], row * length, length);
      const Block<Real> right =
          source.kept(node.operands[1], (row / node.rows * node.columns + column) * length, length);
      for (int64_t k = 0; k < length; ++k) terms[k] = middle_at(left, k) * middle_at(right, k);
    } else {
      read_terms(node, source, start + i, terms);
    }
    widen_by_total(i);
  }
}

}  // namespace opfuzz::oracle
