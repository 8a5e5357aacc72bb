#include <opfuzz/oracles/oracle.h>

#include "oracles/evaluation/output_job.h"
#include "oracles/interval_judge.h"
#include "oracles/lowering/lowering.h"
#include "oracles/property_judge.h"

namespace opfuzz {

struct Oracle::Judges : oracle::JudgedCall {
  oracle::Judge& chosen() {
    return formula->is_checked ? static_cast<oracle::Judge&>(properties) : intervals;
  }

  Formula own_formula;
  oracle::IntervalJudge intervals{*this};
  oracle::PropertyJudge properties{*this};
};

bool Acceptance::admits(long double value) const {
  if (std::isnan(value)) return nan;
  if (value >= low && value <= high)
    return !signed_zero || std::signbit(value) == std::signbit(low);
  return std::isinf(value) && (value > 0 ? positive_infinity : negative_infinity);
}

Oracle::Oracle() : judges_(std::make_unique<Judges>()) {}

Oracle::Oracle(const Operator& op, const Call& call, const Numerics& numerics) : Oracle() {
  reset(op, call, numerics);
}

Oracle::~Oracle() = default;

void Oracle::reset(const Operator& op, const Call& call, const Numerics& numerics,
                   const Formula* recorded) {
  Judges& judges = *judges_;
  judges.intervals.forget();
  judges.op = &op;
  judges.numerics = &numerics;
  judges.formula = recorded != nullptr && recorded->call == &call ? recorded : &judges.own_formula;
  if (judges.formula == &judges.own_formula) op.build(judges.own_formula, call, numerics);
  for (size_t i = 0; i < call.outputs.size() && !op.conventions.empty(); ++i) {
    require(judges.formula->outputs.at(i).shape == call.outputs[i].shape,
            "the case was made for a kernel with other `conventions`");
  }
  oracle::lower(*judges.formula, judges.flat);
}

bool Oracle::is_checked() const { return judges_->formula->is_checked; }

InspectionResult Oracle::inspect(std::span<const Elements> outputs) const {
  return judges_->properties.inspect(outputs);
}

InspectionResult Oracle::inspect(size_t output, const Elements& actual) const {
  return judges_->properties.inspect({&actual, 1}, output);
}

CallJudgement Oracle::judge_call(std::span<const Elements> outputs) {
  return judges_->chosen().judge_call(outputs);
}

Judgement Oracle::judge(size_t output, const Elements& actual, size_t most_rejected) {
  return judges_->chosen().judge(output, actual, most_rejected);
}

MeasuredError Oracle::measure(std::span<const Elements> outputs) {
  return judges_->chosen().measure(outputs);
}

bool Oracle::admits_error() const { return judges_->chosen().admits_error(); }

double Oracle::closeness(size_t output, const Elements& actual) const {
  return judges_->chosen().closeness(output, actual);
}

bool Oracle::is_bounded(size_t output, int64_t position) {
  return judges_->chosen().is_bounded(output, position);
}

std::vector<Source> Oracle::sources(size_t output, int64_t position, size_t most) const {
  return judges_->chosen().sources(output, position, most);
}

Acceptance Oracle::acceptance(size_t output, int64_t position) {
  return judges_->intervals.acceptance(output, position);
}

long double Oracle::reference(size_t output, int64_t position) {
  return is_checked() ? 0 : judges_->intervals.reference(output, position);
}

Elements Oracle::expected(size_t output) {
  if (is_checked())
    throw Error(judges_->op->name + " is judged by its properties, and has no reference");
  const Operand& operand = judges_->formula->call->outputs[output];
  Elements values(operand.dtype, judges_->flat.outputs[output].size);
  const oracle::OutputJob job(*judges_->op, judges_->flat, output, *judges_->numerics);
  const bool has_vector_rules =
      job.is_exact || !job.arithmetic(oracle::Purpose::reference).needs_wide;
  if (values.size() > 0 && kFloats.contains(operand.dtype) && has_vector_rules) {
    using oracle::opfuzz_references;
    OPFUZZ_ISA_FUNCTION(opfuzz_references)(job, values);
    return values;
  }
  for (int64_t i = 0; i < values.size(); ++i) values.set(i, reference(output, i));
  return values;
}

}  // namespace opfuzz
