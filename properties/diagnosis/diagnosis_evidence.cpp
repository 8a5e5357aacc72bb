// Further runs of the kernel, which an explanation must survive.

#include <algorithm>
#include <cmath>

#include "generators/case.h"
#include "generators/distributions.h"
#include "model/row_tracing.h"
#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {
namespace {

constexpr int64_t kLeastDraws = 12;

int64_t affordable_draws(const Case& c, int64_t elements, int64_t most) {
  return std::clamp<int64_t>(elements / std::max<int64_t>(c.input_elements(), 1), kLeastDraws,
                             most);
}

Case run_once(Case c) {
  c.runs = 1;
  return c;
}

bool hangs(const Outcome& outcome) {
  return outcome.failure && outcome.failure->kind == FailureKind::hang;
}

}  // namespace

std::optional<Case> Diagnosis::redraw(const Case& c, bool is_small, Symptoms& symptoms) {
  using enum ValueClass;
  // A large mean shows an unstable algorithm up, beyond what an inaccurate function could do.
  constexpr std::array<std::optional<ValueClass>, 6> kClasses{exact_sums, moderate,   {},
                                                              moderate,   large_mean, {}};
  // Sums are drawn to be exact even in the narrowest type that could be put forward.
  Target narrowest = declared_;
  narrowest.numerics = under(weakest(Relaxation::Reach::precision).back());
  CaseGenerator for_narrowest(narrowest);
  CaseGenerator for_declared(declared_);
  Case redrawn = run_once(c);
  const size_t seed = failed_runs_.size() << 16;
  for (int64_t draw = 0, draws = affordable_draws(c, 150'000, 144); draw < draws; ++draw) {
    if (draw >= kLeastDraws && time_.is_reached()) break;
    Choices choices(seed + draw);
    const std::optional<ValueClass> only = kClasses[draw % kClasses.size()];
    const bool is_ordinary = only == exact_sums || only == moderate;
    (is_ordinary ? for_narrowest : for_declared).redraw_values(choices, redrawn, only);
    const Outcome outcome = checker_.check(declared_, redrawn);
    if (hangs(outcome)) break;
    Evidence evidence{redrawn, checker_.execution()};
    if (only == moderate)
      symptoms.add(declared_, redrawn, evidence.execution, outcome.failure.has_value());
    if (!outcome.failure) continue;
    if (is_plausible(evidence.c, evidence.execution)) {
      failed_runs_.push_back({std::move(evidence), is_small, false});
    } else if (is_ordinary) {
      return redrawn;
    }
    // A failure on hostile values that nothing explains is another bug, left to the search.
  }
  return std::nullopt;
}

std::optional<Evidence> Diagnosis::try_tight_rows(const Case& c, const Numerics& numerics) {
  constexpr std::array kClasses{ValueClass::exact_sums, ValueClass::exact_rows,
                                ValueClass::few_terms};
  // A long sum is exact in a narrow type only if it is sparse, so one wrong term needs many draws.
  Target relaxed = declared_;
  relaxed.numerics = numerics;
  CaseGenerator generator(relaxed);
  Case redrawn = run_once(c);
  const int64_t draws = affordable_draws(c, 4'000'000, 400);
  for (int64_t draw = 0; draw < draws; ++draw) {
    if (draw >= kLeastDraws && time_.is_reached()) break;
    Choices choices(draw);
    generator.redraw_values(choices, redrawn, kClasses[draw % kClasses.size()]);
    const Outcome outcome = checker_.check(relaxed, redrawn);
    if (hangs(outcome)) break;
    if (!outcome.failure || outcome.failure->kind != FailureKind::mismatch) continue;
    Evidence evidence{redrawn, checker_.execution()};
    // What becomes of a mask's infinities, say, is another matter, and is left to the search.
    Numerics lenient = numerics;
    for (const Relaxation& relaxation : *relaxations_) {
      if (relaxation.reach == Relaxation::Reach::special_values) relaxation.degrees.back()(lenient);
    }
    const Failure& failure = *outcome.failure;
    const bool is_finite = std::isfinite(
        evidence.execution.outputs[failure.call][failure.output].value(failure.position));
    if (is_finite && checker_.judge(*declared_.op, lenient, redrawn, evidence.execution).failure)
      return evidence;
  }
  return std::nullopt;
}

/// A narrow type shows in what the scores weight too, and a wrong scale of the scores does not.
bool Diagnosis::fails_without_scores(const Case& c) {
  Formula formula;
  declared_.op->build(formula, c.calls.back(), assumed_);
  if (!ValueUse(declared_, formula).has_scores()) return true;
  CaseGenerator generator(declared_);
  Case redrawn = run_once(c);
  for (int64_t draw = 0; draw < 2 * kLeastDraws; ++draw) {
    Choices choices(draw);
    generator.redraw_values(choices, redrawn, ValueClass::exact_rows);
    if (checker_.check(declared_, redrawn).failure) return true;
  }
  return false;
}

bool Diagnosis::has_short_failures() {
  constexpr int64_t kCases = 96;
  Target current = declared_;
  current.numerics = relaxed();
  CaseGenerator generator(current, {.max = kShortSum});
  try {
    for (int64_t index = 0; index < kCases && !time_.is_reached(); ++index) {
      Case c = run_once(generator.generate(0, index));
      Choices choices(index);
      generator.redraw_values(choices, c,
                              index % 2 == 0 ? ValueClass::moderate : ValueClass::few_terms);
      if (const Outcome outcome = checker_.check(current, c); outcome.failure)
        return outcome.failure->kind == FailureKind::mismatch;
    }
  } catch (const NoCase&) {
    return true;  // It takes nothing that small, so its one path is the one for long sums.
  }
  return false;
}

bool Diagnosis::cancels_beyond(const Numerics& numerics) {
  constexpr int64_t kCases = 256;
  const auto cancellation =
      std::ranges::find(*relaxations_, Relaxation::Kind::cancellation, &Relaxation::kind);
  if (cancellation == relaxations_->end() || cancellation->degrees.empty()) return false;
  Numerics cancelling = numerics;
  cancellation->degrees.back()(cancelling);
  Target relaxed = declared_;
  relaxed.numerics = numerics;
  CaseGenerator generator(relaxed);
  for (int64_t index = 0; index < kCases; ++index) {
    if (index >= kLeastDraws && time_.is_reached()) break;
    Case c = run_once(generator.generate(0, index));
    // Special values have keys of their own.
    Choices choices(index);
    generator.redraw_values(choices, c, ValueClass::moderate);
    const Outcome outcome = checker_.check(relaxed, c);
    if (!outcome.failure) continue;
    if (!is_wrong_value(outcome.failure->kind)) break;
    const Execution execution = checker_.execution();
    if (!checker_.judge(*declared_.op, cancelling, c, execution).failure) return true;
  }
  return false;
}

bool Diagnosis::weigh_long_sums(Presentation& seen) {
  seen.needs_long_sums = seen.terms > kShortSum && !has_short_failures();
  return !seen.needs_long_sums || !has_steady_error(seen.evidence);
}

bool Diagnosis::has_steady_error(const Evidence& evidence) {
  const Failure failure =
      checker_.judge(*declared_.op, assumed_, evidence.c, evidence.execution).failure.value();
  std::vector<long double> errors;
  for (int64_t draw = 0; draw < kLeastDraws; ++draw) {
    Case scaled = run_once(evidence.c);
    Call& call = scaled.calls[failure.call];
    // One factor for all, so that inputs that share memory still agree.
    const long double factor = 1 - static_cast<long double>(draw) / (2 * kLeastDraws + 5);
    for (Operand& input : call.inputs) {
      for (int64_t i = 0; is_float(input.dtype) && i < input.values.size(); ++i)
        input.values.set_bits(i, encode(input.dtype, input.values.value(i) * factor));
    }
    if (!declared_.takes(scaled) || hangs(checker_.check(declared_, scaled))) return false;
    const auto& outputs = checker_.execution().outputs;
    if (outputs.size() <= failure.call) return false;
    Oracle oracle(*declared_.op, call, assumed_);
    errors.push_back(outputs[failure.call][failure.output].value(failure.position) /
                         oracle.reference(failure.output, failure.position) -
                     1);
  }
  return std::ranges::all_of(errors, [&](long double error) {
    return 8 * std::fabs(error - errors[0]) < std::fabs(errors[0]);
  });
}

/// A comparison may drop a NaN, and so may the clamp in a fast function or at the end of a kernel.
/// One that is lost from one input and kept from another, or for a few arguments alone, is a bug.
bool Diagnosis::loses_every_nan(const Presentation& seen) {
  const Call& call = seen.evidence.c.calls.back();
  Formula formula;
  declared_.op->build(formula, call, assumed_);
  if (!formula.computes()) return true;
  const bool only_clamps = formula.find({Step::function, Step::pow, Step::atan2, Step::minimum,
                                         Step::maximum, Step::select}) == nullptr;
  CaseGenerator generator(declared_);
  bool has_lost = false;
  bool has_kept = false;
  const auto probe = [&](std::optional<size_t> input, uint64_t seed) {
    Case c{seen.evidence.c.op, {call}};
    Choices choices(seed);
    generator.redraw_values(choices, c, ValueClass::moderate);
    if (input) c.calls[0].inputs[*input].values.fill_bits(encode(call.inputs[*input].dtype, NAN));
    settle_shared_memory(c.calls[0]);
    if (!declared_.takes(c)) return;
    const Outcome outcome = checker_.check(declared_, c);
    if (checker_.execution().outputs.empty()) return;
    const Elements& actual = checker_.execution().outputs[0][0];
    Oracle oracle(*declared_.op, c.calls[0], assumed_);
    const int64_t position = outcome.failure && outcome.failure->output == 0
                                 ? std::max<int64_t>(outcome.failure->position, 0)
                                 : 0;
    if (actual.size() == 0 || !std::isnan(oracle.reference(0, position))) return;
    const long double value = actual.value(position);
    // Sums and products keep a NaN, so only a clamp to the ends of the range can have lost it.
    const bool is_lost =
        only_clamps ? std::fabs(value) >= format_of(actual.dtype()).max : !std::isnan(value);
    (is_lost ? has_lost : has_kept) = true;
  };
  // A fast function may give no NaN for any argument outside its domain.
  for (uint64_t seed = 0; seed < 64 && formula.rows.empty() && !has_lost && !has_kept; ++seed)
    probe(std::nullopt, seed);
  if (has_lost) return true;
  has_kept = false;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    const bool is_scale = declared_.op->hint_for(input).part == Part::scale;
    if (call.inputs[input].size() > 0 && is_float(call.inputs[input].dtype) && !is_scale)
      probe(input, input);
  }
  return !has_kept;
}

int64_t Diagnosis::longest_sum(const Call& call) const {
  Formula formula;
  declared_.op->build(formula, call, assumed_);
  return opfuzz::longest_sum(formula);
}

Symptoms Diagnosis::survey(int64_t terms, int64_t most_terms, ValueClass values) {
  constexpr int64_t kAttempts = 600;
  Symptoms symptoms;
  CaseGenerator generator(declared_);
  for (int64_t index = 0, wanted = terms > 0 ? 16 : 24; index < kAttempts && wanted > 0; ++index) {
    const Case& drawn = generator.generate(0, index);
    const int64_t length = longest_sum(drawn.calls[0]);
    if (length < terms || length > most_terms) continue;
    --wanted;
    Case c = run_once(drawn);
    Choices choices(index);
    generator.redraw_values(choices, c, values);
    const Outcome outcome = checker_.check(declared_, c);
    // The search reports these itself, and here each would cost a worker or a timeout.
    if (outcome.failure && !is_wrong_value(outcome.failure->kind)) break;
    symptoms.add(declared_, c, checker_.execution(), outcome.failure.has_value());
  }
  return symptoms;
}

}  // namespace opfuzz
