// Schemes of quantization. Unlike a relaxation, one does not admit what another does, so each is
// tried on its own.

#include <algorithm>
#include <cmath>

#include "generators/case.h"
#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {

namespace {

bool is_finite_under(const Operator& op, const Numerics& numerics, const Case& c) {
  const Call& call = c.calls.back();
  Oracle oracle(op, call, numerics);
  for (int64_t i = 0; i < std::min<int64_t>(call.outputs[0].size(), 64); ++i) {
    const Acceptance accepted = oracle.acceptance(0, i);
    if (!std::isfinite(accepted.high - accepted.low)) return false;
  }
  return true;
}

}  // namespace

std::vector<Numerics> Diagnosis::other_schemes() const {
  using enum Requantize;
  std::vector<Numerics> schemes;
  // `fixed_once` admits ties away from zero too, so it comes after the scheme that says just that.
  for (const Requantize scheme : {by_float, by_float_away, fixed_once, fixed_twice}) {
    if (declared_.op->requantizes() && scheme != assumed_.requantize)
      schemes.emplace_back(assumed_).requantize = scheme;
  }
  if (!declared_.op->quantizes_activations || declared_.numerics.activations) return schemes;
  for (const int64_t block : {0, 32, 256, 16, 64, 128}) {
    for (const Activations& way : {Activations{block},
                                   {.block = block, .scale = DType::f16},
                                   {.block = block, .is_symmetric = false}})
      schemes.emplace_back(assumed_).activations = way;
  }
  return schemes;
}

bool Diagnosis::holds_on_other_values(const Target& candidate, const Case& c) {
  const int64_t draws =
      std::clamp<int64_t>(400'000 / std::max<int64_t>(c.input_elements(), 1), 12, 400);
  // The ends of the multipliers' range have bugs of their own.
  Target ordinary = candidate;
  ValueLimit& range = ordinary.limits.multiplier;
  if (range.low < 0x1p-4 && range.high > 0x1p-20)
    range = {std::max(range.low, 0x1p-30), std::min(range.high, 0.99)};
  CaseGenerator generator(candidate.op->is_tabulated ? candidate : ordinary);
  Case redrawn = c;
  redrawn.runs = 1;
  for (int64_t draw = 0; draw < draws; ++draw) {
    Choices choices(draw);
    generator.redraw_values(choices, redrawn, ValueClass::moderate);
    if (checker_.check(candidate, redrawn).failure) return false;
  }
  return true;
}

int64_t Diagnosis::count_failures(const Target& candidate) {
  constexpr int64_t kCases = 300;
  constexpr int64_t kLeastCases = 32;
  CaseGenerator generator(candidate);
  int64_t failures = 0;
  for (int64_t index = 0; index < kCases && (index < kLeastCases || !time_.is_reached()); ++index) {
    const Outcome outcome = checker_.check(candidate, generator.generate(0, index));
    if (!outcome.failure) continue;
    // Each crash would cost a worker, and says nothing about the scheme.
    if (!is_wrong_value(outcome.failure->kind)) break;
    ++failures;
  }
  return failures;
}

bool Diagnosis::explain_by_scheme(const Evidence& original, const Evidence& shrunk) {
  std::vector<Target> candidates;
  for (const Numerics& scheme : other_schemes()) {
    const auto passes_under = [&](const Evidence& evidence) {
      return !checker_.judge(*declared_.op, scheme, evidence.c, evidence.execution).failure;
    };
    // Quantized activations leave a row that is not finite free, which explains nothing.
    if (scheme.activations && !is_finite_under(*declared_.op, scheme, shrunk.c)) continue;
    Target candidate = declared_;
    candidate.numerics = scheme;
    if (passes_under(shrunk) && passes_under(original) &&
        std::ranges::all_of(of_schemes_, passes_under) &&
        holds_on_other_values(candidate, shrunk.c) && holds_on_other_values(candidate, original.c))
      candidates.push_back(std::move(candidate));
  }
  if (candidates.empty()) return false;
  // Schemes agree on most cases. The kernel may have a bug as well, which fails under each.
  std::vector<int64_t> failures(candidates.size());
  for (size_t i = 0; i < candidates.size() && candidates.size() > 1; ++i)
    failures[i] = count_failures(candidates[i]);
  assumed_ = candidates[std::ranges::min_element(failures) - failures.begin()].numerics;
  of_schemes_.push_back(shrunk);
  if (!relaxations_) relaxations_ = relaxations_for(declared_, shrunk.c.calls[0]);
  return true;
}

}  // namespace opfuzz
