#include "oracles/interval_judge.h"

#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"
#include "oracles/integers/integer_domain.h"
#include "oracles/intervals/interval_domain.h"
#include "oracles/intervals/store.h"
#include "oracles/measurement.h"
#include "oracles/provenance.h"

namespace opfuzz::oracle {

using Wide = long double;

/// The scalar evaluation that has the last word on an output.
class IntervalJudge::Verdict {
 public:
  Verdict(const JudgedCall& judged, size_t for_output)
      : output(for_output),
        job(*judged.op, judged.flat, output, *judged.numerics),
        arithmetic(job.arithmetic(Purpose::verdict)),
        exact_(job.arithmetic(Purpose::reference)) {}

  Accepted<Wide> accepted(int64_t position) {
    const Numerics& numerics = job.numerics;
    Interval<Wide> range = anything<Wide>();
    if (numerics.nan_unspecified && std::isnan(reference(position)))
      return {range.lo, range.hi, range.nan};
    if (!job.is_exact) {
      range = read(intervals_, arithmetic, job.output.node, position);
      return oracle::accepted(range, {arithmetic, job.detours(arithmetic), job.checks_zero_sign});
    }
    range = point(reference(position));
    if (numerics.has_fixed_tolerance()) range = within_tolerance(range, numerics, job.dtype);
    if (!is_float(job.dtype)) return {std::ceil(range.lo), std::floor(range.hi), 0};
    return {range.lo, range.hi, 0};
  }

  Wide reference(int64_t position) {
    if (!job.is_exact) {
      const Interval<Wide> value = read(references_, exact_, job.output.node, position);
      return value.nan != 0 ? kNan<Wide> : value.lo;
    }
    if (!integers_) integers_.emplace(job.formula, job.output, exact_, workspace);
    return decode(job.dtype, integers_->read(job.output.node, position, 1).lanes[0][0]);
  }

  Wide scale(int64_t position) {
    if (job.is_exact || job.output.scale < 0) return 0;
    return read(intervals_, arithmetic, job.output.scale, position).lo;
  }

  const size_t output;
  const OutputJob job;
  const Arithmetic arithmetic;
  Workspace workspace;

 private:
  using Intervals = std::optional<Evaluator<IntervalDomain<Wide>>>;

  Interval<Wide> read(Intervals& evaluator, const Arithmetic& under, int node, int64_t position) {
    if (!evaluator) evaluator.emplace(job.formula, job.output, under, workspace);
    return interval_at<Wide>(evaluator->read(node, position, 1), 0);
  }

  const Arithmetic exact_;
  Intervals intervals_;
  Intervals references_;
  std::optional<Evaluator<IntegerDomain>> integers_;
};

IntervalJudge::IntervalJudge(const JudgedCall& judged) : Judge(judged) {}
IntervalJudge::~IntervalJudge() = default;

void IntervalJudge::forget() { verdict_.reset(); }

IntervalJudge::Verdict& IntervalJudge::verdict(size_t output) {
  if (!verdict_ || verdict_->output != output)
    verdict_ = std::make_unique<Verdict>(judged_, output);
  return *verdict_;
}

CallJudgement IntervalJudge::judge_call(std::span<const Elements> outputs) {
  CallJudgement all;
  for (size_t output = 0; output < outputs.size(); ++output) {
    const Judgement judgement = judge(output, outputs[output], 1);
    if (!judgement.rejected.empty())
      return {CallJudgement::Flaw{output, judgement.rejected[0], true}};
    all.bounded += judgement.bounded;
  }
  return all;
}

MeasuredError IntervalJudge::measure(std::span<const Elements> outputs) {
  MeasuredError all;
  MeasuredError worst;
  for (size_t output = 0; output < outputs.size(); ++output) {
    const OutputJob job(*judged_.op, judged_.flat, output, *judged_.numerics);
    if (job.is_exact || !is_float(job.dtype)) continue;
    MeasuredError measured;
    if (job.arithmetic(Purpose::screen).needs_wide) {
      measured = measure_error_wide(job, outputs[output]);
    } else {
      OPFUZZ_ISA_FUNCTION(opfuzz_measure_error)(job, outputs[output], measured);
    }
    all += measured;
    if (worst.sums == 0 || measured.excess() > worst.excess()) worst = measured;
  }
  // Outputs may differ in scale, so each is held to its own limit.
  return {all.elements, all.ulp_squares,     all.worst_ulp,
          worst.sums,   worst.error_squares, worst.limit_squares};
}

Judgement IntervalJudge::judge(size_t output, const Elements& actual, size_t most_rejected) {
  Judgement judgement{.elements = actual.size()};
  if (actual.size() == 0) return judgement;
  const auto confirm = [&](int64_t position) {
    Verdict& last_word = verdict(output);
    if (!last_word.accepted(position).admits(actual.value(position),
                                             last_word.job.checks_zero_sign)) {
      judgement.rejected.push_back(position);
    }
    return judgement.rejected.size() < most_rejected;
  };
  const OutputJob job(*judged_.op, judged_.flat, output, *judged_.numerics);
  const Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  if (job.is_exact || !arithmetic.needs_wide) {
    judgement.bounded =
        OPFUZZ_ISA_FUNCTION(opfuzz_screen)(job, arithmetic, actual, std::cref(confirm));
  } else {
    judgement.bounded = screen_wide(job, arithmetic, actual, std::cref(confirm));
  }
  if (job.is_exact && judged_.numerics->has_fixed_tolerance()) {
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

double IntervalJudge::closeness(size_t output, const Elements& actual) const {
  if (actual.size() == 0) return 0;
  const OutputJob job(*judged_.op, judged_.flat, output, *judged_.numerics);
  if (job.is_exact || job.arithmetic(Purpose::screen).needs_wide) return 0;
  return OPFUZZ_ISA_FUNCTION(opfuzz_closeness)(job, actual);
}

Acceptance IntervalJudge::acceptance(size_t output, int64_t position) {
  Verdict& last_word = verdict(output);
  const Accepted<Wide> range = last_word.accepted(position);
  return {.reference = last_word.reference(position),
          .low = range.lo,
          .high = range.hi,
          .nan = range.may_be_nan(),
          .positive_infinity = range.overflows_up(),
          .negative_infinity = range.overflows_down(),
          .signed_zero = last_word.job.checks_zero_sign && range.is_signed_zero()};
}

long double IntervalJudge::reference(size_t output, int64_t position) {
  return verdict(output).reference(position);
}

bool IntervalJudge::is_bounded(size_t output, int64_t position) {
  Verdict& last_word = verdict(output);
  return last_word.accepted(position).is_bounded(last_word.scale(position), last_word.job.dtype);
}

std::vector<Source> IntervalJudge::sources(size_t output, int64_t position, size_t most) const {
  return trace_sources(judged_.flat, judged_.flat.outputs[output].node, position, most);
}

}  // namespace opfuzz::oracle
