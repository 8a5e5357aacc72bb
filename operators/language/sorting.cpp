#include <algorithm>
#include <cmath>

#include "operators/language/selection.h"

namespace opfuzz {
namespace {

struct Order {
  bool is_descending = false;
  bool is_sorted = true;
  bool is_stable = false;
};

/// One row, as a kernel compares it. NaN is above every number, and the two zeros are equal.
class Keys {
 public:
  Keys(const Inspection& it, bool is_descending)
      : row_(it.input(0).values), is_descending_(is_descending) {
    const DType dtype = it.call.inputs[0].dtype;
    if (it.numerics().flush_subnormals.contains(dtype)) flush_below_ = format_of(dtype).min_normal;
  }

  int64_t size() const { return std::ssize(row_); }
  bool has_nan() const {
    return std::ranges::any_of(row_, [](long double x) { return std::isnan(x); });
  }
  /// Whether the element at `a` must come before the one at `b`.
  bool precedes(int64_t a, int64_t b) const {
    return is_descending_ ? is_below(row_[b], row_[a]) : is_below(row_[a], row_[b]);
  }
  bool are_equal(int64_t a, int64_t b) const {
    return row_[a] == row_[b] || (std::isnan(row_[a]) && std::isnan(row_[b]));
  }
  bool holds(int64_t at, long double value) const {
    return !is_below(row_[at], value) && !is_below(value, row_[at]);
  }

 private:
  bool is_below(long double a, long double b) const {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    return a < b && std::max(std::fabs(a), std::fabs(b)) >= flush_below_;
  }

  std::vector<long double> row_;
  bool is_descending_;
  long double flush_below_ = 0;
};

/// The last output lists the first elements in this order, and one before it holds their values.
void check_order(Inspection& it, const Order& order) {
  const Keys keys(it, order.is_descending);
  if (it.numerics().nan_unspecified && keys.has_nan()) return it.undefined();
  const size_t indices = it.call.outputs.size() - 1;
  const std::vector<int64_t> picks = distinct_positions(it, indices, keys.size());
  if (picks.empty()) return;
  const auto precedes = [&](int64_t a, int64_t b) { return keys.precedes(a, b); };

  const int64_t last = *std::ranges::max_element(picks, precedes);
  int64_t passed_over = 0;
  for (int64_t i = 0; i < keys.size(); ++i) passed_over += precedes(i, last) ? 1 : 0;
  for (const int64_t pick : picks) passed_over -= precedes(pick, last) ? 1 : 0;
  it.expect_zero("elements that were passed over", indices, passed_over);

  int64_t inversions = 0;
  int64_t swapped_ties = 0;
  for (size_t i = 1; i < picks.size(); ++i) {
    inversions += precedes(picks[i], picks[i - 1]) ? 1 : 0;
    swapped_ties += picks[i] < picks[i - 1] && keys.are_equal(picks[i], picks[i - 1]) ? 1 : 0;
  }
  if (order.is_sorted) it.expect_zero("neighbours out of order", indices, inversions);
  if (order.is_stable)
    it.expect_zero("equal neighbours that changed places", indices, swapped_ties);

  if (indices == 0) return;
  const std::vector<long double> values = it.output(0).values;
  int64_t strangers = 0;
  for (size_t i = 0; i < picks.size(); ++i) strangers += keys.holds(picks[i], values[i]) ? 0 : 1;
  it.expect("values that are not at their indices", {0, 1}, strangers, 0, 1);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(topk, "x[batch..., n] -> values, indices: i64", (Int, k, pick_count()),
                (Flag, largest, flag(true)), (Flag, sorted, flag(true))) {
  op.summary = "The k largest or smallest of each row; ties are free, and NaN is the largest";
  op.types = kNumbers;
  op.dimension("n").min = 1;
  op.adjust_values = draw_ties;
  op.formula([](const Value& x, const auto& attrs) {
    return std::array{checked_picks(x, attrs.k), checked_picks(x, attrs.k)};
  });
  op.check([](Inspection& it) {
    const auto attrs = attributes_of<Attrs<"topk">>(it.call);
    check_order(it, {.is_descending = attrs.largest, .is_sorted = attrs.sorted});
  });
}

OPFUZZ_OPERATOR(sort, "x[batch..., n] -> values, indices: i64", (Flag, descending, flag()),
                (Flag, stable, flag())) {
  op.summary = "Each row in order; ties are free unless stable, and NaN is the largest";
  op.types = kNumbers;
  op.adjust_values = draw_ties;
  op.formula([](const Value& x) {
    return std::array{checked_picks(x, x.shape(-1)), checked_picks(x, x.shape(-1))};
  });
  op.check([](Inspection& it) {
    const auto attrs = attributes_of<Attrs<"sort">>(it.call);
    check_order(it, {.is_descending = attrs.descending, .is_stable = attrs.stable});
  });
}

OPFUZZ_OPERATOR(argsort, "x[batch..., n] -> indices: i64", (Flag, descending, flag()),
                (Flag, stable, flag())) {
  op.summary = "The indices of sort";
  op.types = kNumbers;
  op.adjust_values = draw_ties;
  op.formula([](const Value& x) { return checked_picks(x, x.shape(-1)); });
  op.check([](Inspection& it) {
    const auto attrs = attributes_of<Attrs<"argsort">>(it.call);
    check_order(it, {.is_descending = attrs.descending, .is_stable = attrs.stable});
  });
}
