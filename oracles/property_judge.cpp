#include "oracles/property_judge.h"

namespace opfuzz::oracle {

InspectionResult PropertyJudge::inspect(std::span<const Elements> outputs, size_t first) const {
  std::vector<const Elements*> at_hand(judged_.formula->outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) at_hand.at(first + i) = &outputs[i];
  return Inspection::run(*judged_.op, *judged_.formula->call, *judged_.numerics, at_hand);
}

int64_t PropertyJudge::items() const {
  return Inspection::batch_of(judged_.op->signature, *judged_.formula->call).product();
}

int64_t PropertyJudge::item_of(size_t output, int64_t position) const {
  return position / (judged_.formula->outputs[output].shape.product() / items());
}

CallJudgement PropertyJudge::judge_call(std::span<const Elements> outputs) {
  const InspectionResult result = inspect(outputs);
  if (result.violations.empty())
    return {.bounded = result.bounded_share_of(judged_.formula->call->output_elements())};
  return {CallJudgement::Flaw{result.violations[0].output, result.violations[0].position, false}};
}

Judgement PropertyJudge::judge(size_t output, const Elements& actual, size_t most_rejected) {
  Judgement judgement{.elements = actual.size()};
  if (actual.size() == 0) return judgement;
  const InspectionResult result = inspect({&actual, 1}, output);
  std::vector<int64_t>& rejected = judgement.rejected;
  for (const Violation& violation : result.violations) {
    if (rejected.size() < most_rejected &&
        (rejected.empty() || rejected.back() != violation.position))
      rejected.push_back(violation.position);
  }
  judgement.bounded = result.bounded_share_of(actual.size());
  return judgement;
}

MeasuredError PropertyJudge::measure(std::span<const Elements> outputs) {
  const auto excess = static_cast<double>(inspect(outputs).typical_excess);
  // The error of a property is a norm, and so an average over many sums already.
  return {.sums = MeasuredError::kLeastSums, .error_squares = excess * excess, .limit_squares = 1};
}

bool PropertyJudge::is_bounded(size_t output, int64_t position) {
  return inspect({}).bounded[item_of(output, position)];
}

std::vector<Source> PropertyJudge::sources(size_t output, int64_t position, size_t most) const {
  const int64_t size = judged_.formula->call->inputs[0].size() / items();
  std::vector<Source> sources;
  for (int64_t i = 0; i < size && sources.size() < most; ++i)
    sources.push_back({0, item_of(output, position) * size + i});
  return sources;
}

}  // namespace opfuzz::oracle
