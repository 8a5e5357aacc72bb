#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/oracles/oracle.h>

#include <algorithm>
#include <cmath>

#include "operators/language/selection.h"
#include "operators/language/sequences.h"

namespace opfuzz {
namespace {

/// What a correct kernel may give as each expert's score: the interval of the scoring operator.
std::vector<Acceptance> scores_of(const Inspection& it, Text scoring) {
  const std::vector<long double> row = it.input(0).values;
  const Shape shape{std::ssize(row)};
  Elements logits(it.call.inputs[0].dtype, shape[0]);
  for (int64_t i = 0; i < shape[0]; ++i) logits.set(i, row[i]);
  Call call{.inputs = {dense_operand(shape, std::move(logits))},
            .outputs = {dense_operand(DType::f32, shape)}};
  if (scoring == "softmax") call.attributes = {{.ints = {0}}};
  Oracle oracle(built_in_operator(scoring), call, it.numerics());
  std::vector<Acceptance> scores;
  for (int64_t i = 0; i < shape[0]; ++i) scores.push_back(oracle.acceptance(0, i));
  return scores;
}

void check_routing(Inspection& it, Text scoring, bool renormalizes) {
  const std::vector<Acceptance> scores = scores_of(it, scoring);
  if (std::ranges::any_of(scores, &Acceptance::nan)) return it.undefined();
  const std::vector<int64_t> picks = distinct_positions(it, 1, std::ssize(scores));
  if (picks.empty()) return;
  long double weakest = HUGE_VALL;
  long double least_total = 0;
  long double most_total = 0;
  for (const int64_t pick : picks) {
    weakest = std::min(weakest, scores[pick].high);
    least_total += scores[pick].low;
    most_total += scores[pick].high;
  }
  // Scores that rounding can make equal are a tie.
  const auto is_better = [&](const Acceptance& score) { return score.low > weakest; };
  int64_t passed_over = std::ranges::count_if(scores, is_better);
  for (const int64_t pick : picks) passed_over -= is_better(scores[pick]) ? 1 : 0;
  it.expect_zero("experts that were passed over", 1, passed_over);

  // The reciprocal of a total that underflows is infinite, or 0 / 0.
  if (renormalizes && least_total < it.precision.min_normal) return it.undefined();
  // The total's additions, its reciprocal, the product and the store.
  const long double drift = std::pow(1 + it.precision.roundoff, picks.size() + 2);
  const std::vector<long double> weights = it.output(0).values;
  for (size_t i = 0; i < picks.size(); ++i) {
    long double low = scores[picks[i]].low;
    long double high = scores[picks[i]].high;
    if (renormalizes) {
      const long double least = low / (most_total - high + low) / drift - it.precision.underflow;
      high = high / (least_total - low + high) * drift + it.precision.underflow;
      low = least;
    }
    const long double middle = (low + high) / 2;
    it.expect("error of a weight", {0, 1}, std::fabs(weights[i] - middle),
              std::max(high - middle, middle - low), high);
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(moe_route, "logits[tokens..., experts] -> weights: f32, indices: i32",
                (Int, k, pick_count()), (Text, scoring, text({"softmax", "sigmoid"})),
                (Flag, renormalize, flag())) {
  op.summary = "The k experts with the best scores, in any order, and those scores or their shares";
  op.dimension("experts").min = 1;
  op.dimension("experts").max = 1024;
  op.hint("logits") = {-8, 8};
  op.adjust_values = draw_ties;
  op.formula([](const Value& logits, const auto& attrs) {
    return std::array{checked_picks(logits, attrs.k), checked_picks(logits, attrs.k)};
  });
  op.check([](Inspection& it) {
    const auto attrs = attributes_of<Attrs<"moe_route">>(it.call);
    check_routing(it, attrs.scoring, attrs.renormalize);
  });
}

OPFUZZ_OPERATOR(grouped_matmul, "x[m, k], weight[groups, k, n], offsets[groups]: i32 -> y[m, n]") {
  op.summary = "Each group of rows times its own weight; offsets lists where the groups end";
  op.dimension("groups").min = 1;
  op.dimension("groups").max = 72;
  op.formula([](const Value& x, const Value& weight, const Value& offsets) {
    const Ragged groups(offsets, Offsets::ends, x.shape(0));
    return groups.packed(matmul(groups.padded(x), weight));
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    draw_offsets(choices, call.inputs[2], Offsets::ends, call.inputs[0].shape[0]);
    const Elements& ends = call.inputs[2].values;
    Operand& weight = call.inputs[1];
    poison_unused(weight, weight.shape[1] * weight.shape[2], [&](int64_t group) {
      return ends.bits(group) == (group == 0 ? 0 : ends.bits(group - 1));
    });
  };
}
