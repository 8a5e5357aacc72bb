#include <fmt/format.h>
#include <opfuzz/generators/case.h>
#include <opfuzz/properties/diagnosis.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace opfuzz {

using Reach = Relaxation::Reach;

Numerics Diagnosis::under(const Degrees& degrees) const {
  Numerics numerics = declared_.numerics;
  for (size_t i = 0; i < degrees.size(); ++i) {
    if (degrees[i] > 0) (*relaxations_)[i].degrees[degrees[i] - 1](numerics);
  }
  return numerics;
}

bool Diagnosis::passes(const Degrees& degrees, const Evidence& evidence) {
  return !checker_.judge(*declared_.op, under(degrees), evidence.c, evidence.execution).failure;
}

bool Diagnosis::all_pass(const Degrees& degrees) {
  const Numerics numerics = under(degrees);
  const auto failing = std::ranges::find_if(exhibits_, [&](const Exhibit& exhibit) {
    return checker_.judge(*declared_.op, numerics, exhibit.evidence.c, exhibit.evidence.execution)
        .failure.has_value();
  });
  return failing == exhibits_.end();
}

std::vector<Diagnosis::Degrees> Diagnosis::weakest(Reach reach) const {
  std::vector<Degrees> profiles;
  for (const DType narrow : {DType::f32, DType::f16, DType::bf16}) {
    Degrees degrees;
    bool has_own = false;
    for (const Relaxation& relaxation : *relaxations_) {
      const bool applies =
          relaxation.reach <= reach && relaxation.narrow_type.value_or(narrow) == narrow;
      degrees.push_back(applies ? relaxation.degrees.size() : 0);
      has_own |= applies && relaxation.narrow_type;
    }
    if (has_own || (narrow == DType::bf16 && profiles.empty()))
      profiles.push_back(std::move(degrees));
  }
  return profiles;
}

bool Diagnosis::is_plausible(const Case& c, const Execution& execution) {
  if (!relaxations_) relaxations_ = relaxations_for(declared_, c.calls[0]);
  return !relaxations_->empty() &&
         std::ranges::any_of(weakest(Reach::precision), [&](const Degrees& degrees) {
           return !checker_.judge(*declared_.op, under(degrees), c, execution).failure;
         });
}

std::optional<Case> Diagnosis::redraw(const Case& c, bool is_small) {
  constexpr int64_t kElements = 150'000;
  constexpr std::array<std::optional<ValueClass>, 4> kClasses{
      ValueClass::exact_sums, ValueClass::moderate, {}, {}};
  const int64_t draws =
      std::clamp<int64_t>(kElements / std::max<int64_t>(c.input_elements(), 1), 8, 96);
  // Sums are drawn to be exact even in the narrowest type that could be put forward.
  Target narrowest = declared_;
  narrowest.numerics = under(weakest(Reach::precision).back());
  CaseGenerator generator(narrowest);
  Case redrawn = c;
  redrawn.runs = 1;
  for (int64_t draw = 0; draw < draws; ++draw) {
    Choices choices(static_cast<uint64_t>(draw) + exhibits_.size());
    const std::optional<ValueClass> only = kClasses[draw % kClasses.size()];
    generator.redraw_values(choices, redrawn, only);
    const std::optional<Failure> failure = checker_.check(declared_, redrawn).failure;
    if (failure && failure->kind == FailureKind::hang) break;
    if (!failure) continue;
    Evidence evidence{redrawn, checker_.execution()};
    if (is_plausible(evidence.c, evidence.execution)) {
      exhibits_.push_back({std::move(evidence), only.has_value(), is_small});
    } else if (only) {
      return redrawn;
    }
    // A failure on hostile values that nothing explains is another bug, left to the search.
  }
  return std::nullopt;
}

Diagnosis::Degrees Diagnosis::tightened(Degrees degrees) {
  // The least preferred are given up first.
  for (size_t i = degrees.size(); i-- > 0;) {
    size_t enough = degrees[i];
    for (size_t low = 0; low < enough;) {
      degrees[i] = low == 0 ? 0 : (low + enough) / 2;
      (all_pass(degrees) ? enough : low) = degrees[i];
      if (enough != degrees[i]) ++low;
    }
    degrees[i] = enough;
  }
  return degrees;
}

bool Diagnosis::is_convincing(const Degrees& degrees) {
  constexpr size_t kSampled = 8;
  const Numerics numerics = under(degrees);
  const Degrees special = weakest(Reach::special_values)[0];
  const bool needs_looser = std::ranges::any_of(
      exhibits_, [&](const Exhibit& e) { return !passes(special, e.evidence); });
  int64_t bounded = 0;
  int64_t sampled = 0;
  int64_t lean = 0;
  int64_t ordinary = 0;
  for (const Exhibit& exhibit : exhibits_) {
    const auto& [c, execution] = exhibit.evidence;
    const Failure failure =
        checker_.judge(*declared_.op, declared_.numerics, c, execution).failure.value();
    const Call& call = c.calls[failure.call];
    const Elements& actual = execution.outputs[failure.call][failure.output];
    Oracle oracle(*declared_.op, call, declared_.numerics);
    Oracle relaxed(*declared_.op, call, numerics);
    for (const int64_t position : oracle.judge(failure.output, actual, kSampled).rejected) {
      const long double reference = oracle.reference(failure.output, position);
      if (numerics.nan_unspecified && std::isnan(reference) && !needs_looser) return true;
      if (exhibit.is_small && !std::isnan(reference)) {
        ++sampled;
        bounded += relaxed.is_bounded(failure.output, position) ? 1 : 0;
      }
      if (!exhibit.is_ordinary) continue;
      ++ordinary;
      lean += std::fabs(actual.value(position)) > std::fabs(reference) ? 1 : -1;
    }
  }
  // Rounding to nearest errs both ways. A wrong constant errs one way.
  const bool is_lopsided = ordinary >= 16 && 10 * std::abs(lean) >= 9 * ordinary;
  if (is_lopsided && numerics.compute != declared_.numerics.compute &&
      numerics.accumulate == declared_.numerics.accumulate && !numerics.any_rounding &&
      !numerics.matmul_format()) {
    return false;
  }
  return needs_looser ? bounded > 0 && 3 * bounded >= sampled : bounded > 0;
}

std::optional<Diagnosis::Degrees> Diagnosis::find_fit() {
  const Degrees special = weakest(Reach::special_values)[0];
  const bool is_imprecise = std::ranges::any_of(exhibits_, [&](const Exhibit& exhibit) {
    return exhibit.is_ordinary && !passes(special, exhibit.evidence);
  });
  const Reach reach = is_imprecise ? Reach::precision : Reach::last_bits;
  std::vector<Degrees> starts;
  const auto add_singles = [&](bool with_degrees) {
    for (size_t i = 0; i < relaxations_->size(); ++i) {
      const Relaxation& relaxation = (*relaxations_)[i];
      if (relaxation.reach > reach || (relaxation.degrees.size() > 1) != with_degrees) continue;
      starts.emplace_back(relaxations_->size(), 0)[i] = relaxation.degrees.size();
    }
  };
  // Keys go singly before combined, and a function's accuracy comes last since it fits so much.
  add_singles(false);
  for (Degrees degrees : weakest(reach)) {
    for (size_t i = 0; i < degrees.size(); ++i)
      degrees[i] = (*relaxations_)[i].degrees.size() > 1 ? 0 : degrees[i];
    starts.push_back(std::move(degrees));
  }
  add_singles(true);
  for (const Reach widest : {Reach::last_bits, reach}) {
    for (const Degrees& degrees : weakest(widest)) starts.push_back(degrees);
  }
  for (const Degrees& start : starts) {
    if (!all_pass(start)) continue;
    if (Degrees degrees = tightened(start); is_convincing(degrees)) return degrees;
  }
  return std::nullopt;
}

Diagnosis::Result Diagnosis::explain(const Evidence& original, const Evidence& shrunk) {
  if (!is_plausible(original.c, original.execution) || !is_plausible(shrunk.c, shrunk.execution))
    return {};
  const size_t earlier = exhibits_.size();
  exhibits_.push_back({shrunk, false, true});
  Result result{.counterexample = redraw(shrunk.c, true)};
  if (!result.counterexample && original.c != shrunk.c) {
    exhibits_.push_back({original, false, false});
    result.counterexample = redraw(original.c, false);
  }
  std::optional<Degrees> fit = result.counterexample ? std::nullopt : find_fit();
  result.is_explained = fit.has_value();
  if (fit) fit_ = std::move(*fit);
  exhibits_.resize(fit ? exhibits_.size() : earlier);
  return result;
}

std::vector<NumericsLine> Diagnosis::explanation_of(const Evidence& evidence) {
  Degrees degrees = fit_;
  for (size_t i = degrees.size(); i-- > 0;) {
    const size_t fitted = std::exchange(degrees[i], 0);
    if (fitted > 0 && !passes(degrees, evidence)) degrees[i] = fitted;
  }
  return changed_lines(under(degrees), declared_.numerics);
}

std::string explanation_in_words(const std::vector<NumericsLine>& lines) {
  static const std::map<std::string, std::string_view> kPhrases{
      {"flush_subnormals", "{} subnormals flush to zero"},
      {"nan", "NaN need not propagate"},
      {"signed_zero", "zero may have either sign"},
      {"rounding", "results may round to either neighbour"},
      {"matmul_inputs", "the operands of products are cut to {}"},
      {"accumulate", "sums accumulate in {}"},
      {"compute", "intermediates round to {}"}};
  std::vector<std::string> phrases;
  for (const auto& [key, value] : lines) {
    std::string bare = value;
    std::erase_if(bare, [](char letter) {
      return std::string_view("\"[]").find(letter) != std::string_view::npos;
    });
    const auto phrase = kPhrases.find(key);
    phrases.push_back(phrase == kPhrases.end()
                          ? fmt::format("{} is approximate", key.substr(key.find('.') + 1))
                          : fmt::format(fmt::runtime(phrase->second), bare));
  }
  return fmt::format("{}", fmt::join(phrases, ", and "));
}

}  // namespace opfuzz
