#include "properties/diagnosis/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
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
  const auto failing = std::ranges::find_if(failed_runs_, [&](const FailedRun& failed_run) {
    return checker_
        .judge(*declared_.op, numerics, failed_run.evidence.c, failed_run.evidence.execution)
        .failure.has_value();
  });
  return failing == failed_runs_.end();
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

Diagnosis::Result Diagnosis::explain(const Evidence& original, const Evidence& shrunk) {
  const size_t failed_runs = failed_runs_.size();
  const std::pair degrees(fit_, in_use_);
  try {
    return fit_to(original, shrunk);
  } catch (...) {
    failed_runs_.resize(failed_runs);
    std::tie(fit_, in_use_) = degrees;
    throw;
  }
}

Diagnosis::Result Diagnosis::fit_to(const Evidence& original, const Evidence& shrunk) {
  if (!is_plausible(original.c, original.execution) || !is_plausible(shrunk.c, shrunk.execution))
    return {};
  const auto earlier = std::ssize(failed_runs_);
  failed_runs_.push_back({shrunk, true, true});
  Presentation seen{.terms = longest_sum(shrunk.c.calls.back())};
  Result result{.counterexample = redraw(shrunk.c, true, seen.shrunk)};
  if (!result.counterexample && original.c != shrunk.c) {
    failed_runs_.push_back({original, false, false});
    result.counterexample = redraw(original.c, false, seen.original);
  }
  // What becomes of special values stands apart from whatever else is wrong at these shapes.
  if (const Degrees special = weakest(Reach::special_values)[0]; passes(special, shrunk)) {
    failed_runs_.erase(
        std::remove_if(failed_runs_.begin() + earlier, failed_runs_.end(),
                       [&](const FailedRun& e) { return !passes(special, e.evidence); }),
        failed_runs_.end());
  }
  const std::optional<Degrees> fit = result.counterexample ? std::nullopt : find_fit(seen);
  if (fit && under(*fit).accumulate != declared_.numerics.accumulate) {
    result.counterexample = try_exact_sums(shrunk.c, under(*fit));
    if (!result.counterexample) result.counterexample = try_exact_sums(original.c, under(*fit));
  }
  if (!fit || result.counterexample) {
    failed_runs_.resize(earlier);
    return result;
  }
  is_imprecise_ |= seen.shrunk.is_imprecise() || seen.original.is_imprecise();
  fit_ = *fit;
  in_use_.assign(fit_.size(), 0);
  for (const FailedRun& failed_run : failed_runs_) {
    if (!failed_run.is_reported) continue;
    std::ranges::transform(in_use_, needed_by(failed_run.evidence), in_use_.begin(),
                           std::ranges::max);
  }
  return {.is_explained = true};
}

Diagnosis::Degrees Diagnosis::needed_by(const Evidence& evidence) {
  Degrees degrees = fit_;
  for (size_t last = degrees.size(); last-- > 0;) {
    // A key is kept or given up whole, so that its line is the one to declare.
    Degrees without = degrees;
    for (size_t i = 0; i < without.size(); ++i) {
      if ((*relaxations_)[i].key == (*relaxations_)[last].key) without[i] = 0;
    }
    if (without != degrees && passes(without, evidence)) degrees = without;
  }
  return degrees;
}

std::vector<NumericsLine> Diagnosis::explanation_of(const Evidence& evidence) {
  return changed_lines(under(needed_by(evidence)), declared_.numerics);
}

bool Diagnosis::rests_on_last_bits(const Evidence& evidence) {
  return !is_imprecise_ && !passes(weakest(Reach::special_values)[0], evidence);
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
