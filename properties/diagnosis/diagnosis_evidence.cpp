// Further runs of the kernel, which an explanation must survive.

#include <algorithm>

#include "generators/case.h"
#include "generators/distributions.h"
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

std::optional<Case> Diagnosis::try_exact_sums(const Case& c, const Numerics& numerics) {
  // A long sum is exact in a narrow type only if it is sparse, so one wrong term needs many draws.
  Target relaxed = declared_;
  relaxed.numerics = numerics;
  CaseGenerator generator(relaxed);
  Case redrawn = run_once(c);
  const int64_t draws = affordable_draws(c, 4'000'000, 400);
  for (int64_t draw = draws; draw > 0; --draw) {
    if (draws - draw >= kLeastDraws && time_.is_reached()) break;
    Choices choices(draw);
    generator.redraw_values(choices, redrawn, ValueClass::exact_sums);
    const Outcome outcome = checker_.check(relaxed, redrawn);
    if (hangs(outcome)) break;
    if (outcome.failure && !is_plausible(redrawn, checker_.execution())) return redrawn;
  }
  return std::nullopt;
}

int64_t Diagnosis::longest_sum(const Call& call) const {
  Formula formula;
  declared_.op->build(formula, call);
  return ValueUse(declared_, formula).length;
}

Symptoms Diagnosis::survey(int64_t terms, int64_t most_terms) {
  constexpr int64_t kAttempts = 300;
  Symptoms symptoms;
  CaseGenerator generator(declared_);
  for (int64_t index = 0, wanted = terms > 0 ? 8 : 24; index < kAttempts && wanted > 0; ++index) {
    const Case& drawn = generator.generate(0, index);
    const int64_t length = longest_sum(drawn.calls[0]);
    if (length < terms || length > most_terms) continue;
    --wanted;
    Case c = run_once(drawn);
    Choices choices(index);
    generator.redraw_values(choices, c, ValueClass::moderate);
    const Outcome outcome = checker_.check(declared_, c);
    // The search reports these itself, and here each would cost a worker or a timeout.
    if (outcome.failure && !is_wrong_value(outcome.failure->kind)) break;
    symptoms.add(declared_, c, checker_.execution(), outcome.failure.has_value());
  }
  return symptoms;
}

}  // namespace opfuzz
