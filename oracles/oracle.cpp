#include <opfuzz/oracles/oracle.h>

#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"
#include "oracles/integers/integer_domain.h"
#include "oracles/intervals/interval_domain.h"
#include "oracles/intervals/store.h"
#include "oracles/lowering/lowering.h"
#include "oracles/provenance.h"

namespace opfuzz {

using oracle::Purpose;
using Wide = long double;

/// The scalar evaluation that has the last word on an output.
class Oracle::Verdict {
 public:
  Verdict(const Oracle& owner, size_t for_output)
      : output(for_output),
        job(*owner.op_, *owner.flat_, output, *owner.numerics_),
        arithmetic(job.arithmetic(Purpose::verdict)),
        exact_(job.arithmetic(Purpose::reference)) {}

  oracle::Accepted<Wide> accepted(int64_t position) {
    const Numerics& numerics = job.numerics;
    oracle::Interval<Wide> range = oracle::anything<Wide>();
    if (numerics.nan_unspecified && std::isnan(reference(position)))
      return {range.lo, range.hi, range.nan};
    if (!job.is_exact) {
      range = read(intervals_, arithmetic, job.output.node, position);
      return oracle::accepted(range, {arithmetic, job.detours(arithmetic), job.checks_zero_sign});
    }
    range = oracle::point(reference(position));
    if (numerics.has_fixed_tolerance())
      range = oracle::within_tolerance(range, numerics, job.dtype);
    if (!is_float(job.dtype)) return {std::ceil(range.lo), std::floor(range.hi), 0};
    return {range.lo, range.hi, 0};
  }

  Wide reference(int64_t position) {
    if (!job.is_exact) {
      const oracle::Interval<Wide> value = read(references_, exact_, job.output.node, position);
      return value.nan != 0 ? oracle::kNan<Wide> : value.lo;
    }
    if (!integers_) integers_.emplace(job.formula, job.output, exact_, workspace);
    return decode(job.dtype, integers_->read(job.output.node, position, 1).lanes[0][0]);
  }

  Wide scale(int64_t position) {
    if (job.is_exact || job.output.scale < 0) return 0;
    return read(intervals_, arithmetic, job.output.scale, position).lo;
  }

  const size_t output;
  const oracle::OutputJob job;
  const oracle::Arithmetic arithmetic;
  oracle::Workspace workspace;

 private:
  using Intervals = std::optional<oracle::Evaluator<oracle::IntervalDomain<Wide>>>;

  oracle::Interval<Wide> read(Intervals& evaluator, const oracle::Arithmetic& under, int node,
                              int64_t position) {
    if (!evaluator) evaluator.emplace(job.formula, job.output, under, workspace);
    return oracle::interval_at<Wide>(evaluator->read(node, position, 1), 0);
  }

  const oracle::Arithmetic exact_;
  Intervals intervals_;
  Intervals references_;
  std::optional<oracle::Evaluator<oracle::IntegerDomain>> integers_;
};

bool Acceptance::admits(long double value) const {
  if (std::isnan(value)) return nan;
  if (value >= low && value <= high)
    return !signed_zero || std::signbit(value) == std::signbit(low);
  return std::isinf(value) && (value > 0 ? positive_infinity : negative_infinity);
}

Oracle::Oracle() = default;

Oracle::Oracle(const Operator& op, const Call& call, const Numerics& numerics) {
  reset(op, call, numerics);
}

Oracle::~Oracle() = default;

void Oracle::reset(const Operator& op, const Call& call, const Numerics& numerics,
                   const Formula* recorded) {
  verdict_.reset();
  op_ = &op;
  numerics_ = &numerics;
  formula_ = recorded != nullptr && recorded->call == &call ? recorded : &own_formula_;
  if (formula_ == &own_formula_) op.build(own_formula_, call);
  if (!flat_) flat_ = std::make_unique<oracle::FlatFormula>();
  oracle::lower(*formula_, *flat_);
}

Oracle::Verdict& Oracle::verdict(size_t output) {
  if (!verdict_ || verdict_->output != output) verdict_ = std::make_unique<Verdict>(*this, output);
  return *verdict_;
}

InspectionResult Oracle::inspect(std::span<const Elements> outputs) const {
  std::vector<const Elements*> at_hand(formula_->outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) at_hand.at(i) = &outputs[i];
  return Inspection::run(*op_, *formula_->call, *numerics_, at_hand);
}

InspectionResult Oracle::inspect(size_t output, const Elements& actual) const {
  std::vector<const Elements*> at_hand(formula_->outputs.size());
  at_hand.at(output) = &actual;
  return Inspection::run(*op_, *formula_->call, *numerics_, at_hand);
}

int64_t Oracle::item_of(size_t output, int64_t position) const {
  const int64_t items = Inspection::batch_of(op_->signature, *formula_->call).product();
  return position / (formula_->outputs[output].shape.product() / items);
}

Judgement Oracle::judge(size_t output, const Elements& actual, size_t most_rejected) {
  Judgement judgement{.elements = actual.size()};
  if (actual.size() == 0) return judgement;
  if (is_checked()) {
    const InspectionResult result = inspect(output, actual);
    std::vector<int64_t>& rejected = judgement.rejected;
    for (const Violation& violation : result.violations) {
      if (rejected.size() < most_rejected &&
          (rejected.empty() || rejected.back() != violation.position))
        rejected.push_back(violation.position);
    }
    judgement.bounded = result.bounded_share_of(actual.size());
    return judgement;
  }
  const auto confirm = [&](int64_t position) {
    Verdict& last_word = verdict(output);
    if (!last_word.accepted(position).admits(actual.value(position),
                                             last_word.job.checks_zero_sign)) {
      judgement.rejected.push_back(position);
    }
    return judgement.rejected.size() < most_rejected;
  };
  const oracle::OutputJob job(*op_, *flat_, output, *numerics_);
  const oracle::Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  if (job.is_exact || !arithmetic.needs_wide) {
    using oracle::opfuzz_screen;
    judgement.bounded =
        OPFUZZ_ISA_FUNCTION(opfuzz_screen)(job, arithmetic, actual, std::cref(confirm));
  } else {
    judgement.bounded = screen_wide(job, arithmetic, actual, std::cref(confirm));
  }
  if (job.is_exact && numerics_->has_fixed_tolerance()) {
    // The screen takes an exact result to be bounded, but a tolerance lets others pass too.
    constexpr int64_t kSamples = 64;
    const int64_t samples = std::min(actual.size(), kSamples);
    int64_t bounded = 0;
    for (int64_t i = 0; i < samples; ++i)
      bounded += is_bounded(output, i * actual.size() / samples) ? 1 : 0;
    judgement.bounded = bounded * actual.size() / samples;
  }
  return judgement;
}

double Oracle::closeness(size_t output, const Elements& actual) const {
  if (is_checked() || actual.size() == 0) return 0;
  const oracle::OutputJob job(*op_, *flat_, output, *numerics_);
  if (job.is_exact || job.arithmetic(Purpose::screen).needs_wide) return 0;
  using oracle::opfuzz_closeness;
  return OPFUZZ_ISA_FUNCTION(opfuzz_closeness)(job, actual);
}

Acceptance Oracle::acceptance(size_t output, int64_t position) {
  Verdict& last_word = verdict(output);
  const oracle::Accepted<Wide> range = last_word.accepted(position);
  return {.reference = last_word.reference(position),
          .low = range.lo,
          .high = range.hi,
          .nan = range.may_be_nan(),
          .positive_infinity = range.overflows_up(),
          .negative_infinity = range.overflows_down(),
          .signed_zero = last_word.job.checks_zero_sign && range.is_signed_zero()};
}

long double Oracle::reference(size_t output, int64_t position) {
  return is_checked() ? 0 : verdict(output).reference(position);
}

bool Oracle::is_bounded(size_t output, int64_t position) {
  if (is_checked()) return inspect({}).bounded[item_of(output, position)];
  Verdict& last_word = verdict(output);
  return last_word.accepted(position).is_bounded(last_word.scale(position), last_word.job.dtype);
}

Elements Oracle::expected(size_t output) {
  if (is_checked()) throw Error(op_->name + " is judged by its properties, and has no reference");
  Verdict& last_word = verdict(output);
  Elements values(last_word.job.dtype, last_word.job.output.size);
  for (int64_t i = 0; i < values.size(); ++i) values.set(i, last_word.reference(i));
  return values;
}

std::vector<Source> Oracle::sources(size_t output, int64_t position, size_t most) const {
  if (is_checked()) {
    const int64_t items = Inspection::batch_of(op_->signature, *formula_->call).product();
    const int64_t size = formula_->call->inputs[0].size() / items;
    std::vector<Source> sources;
    for (int64_t i = 0; i < size && sources.size() < most; ++i)
      sources.push_back({0, item_of(output, position) * size + i});
    return sources;
  }
  return oracle::trace_sources(*flat_, flat_->outputs[output].node, position, most);
}

}  // namespace opfuzz
