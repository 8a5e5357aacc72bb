#include "properties/diagnosis/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "generators/reshaping.h"

namespace opfuzz {

using Reach = Relaxation::Reach;

Numerics Diagnosis::under(const Degrees& degrees) const {
  Numerics numerics = assumed_;
  for (size_t i = 0; i < degrees.size(); ++i) {
    if (degrees[i] > 0) (*relaxations_)[i].degrees[degrees[i] - 1](numerics);
  }
  return numerics;
}

bool Diagnosis::passes(const Degrees& degrees, const Evidence& evidence) {
  return !checker_.judge(*declared_.op, under(degrees), evidence.c, evidence.execution).failure;
}

bool Diagnosis::all_pass(const Numerics& numerics) {
  return std::ranges::none_of(failed_runs_, [&](const FailedRun& failed_run) {
    const auto& [c, execution] = failed_run.evidence;
    return checker_.judge(*declared_.op, numerics, c, execution).failure.has_value();
  });
}

std::vector<Diagnosis::Degrees> Diagnosis::weakest(Reach reach) const {
  std::vector<Degrees> profiles;
  for (const DType narrow : {DType::f32, DType::f16, DType::bf16}) {
    Degrees degrees;
    bool has_own = false;
    for (const Relaxation& relaxation : *relaxations_) {
      const bool is_left_out =
          reach == Reach::precision && relaxation.kind == Relaxation::Kind::cancellation;
      const bool applies = relaxation.reach <= reach &&
                           relaxation.narrow_type.value_or(narrow) == narrow && !is_left_out;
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
  const auto accepts = [&](const Degrees& degrees) {
    return !checker_.judge(*declared_.op, under(degrees), c, execution).failure;
  };
  const auto has = [&](const char* key) {
    return std::ranges::count(*relaxations_, key, &Relaxation::key) > 0;
  };
  // A narrow type admits all that the finer keys do, but for these two.
  return !relaxations_->empty() &&
         (std::ranges::any_of(weakest(Reach::precision), accepts) ||
          ((has("cancellation") || has("matmul_inputs")) && accepts(weakest(Reach::last_bits)[0])));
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
  // Runs at a large shape are slow, and the search judges that case again under any explanation.
  constexpr int64_t kMostElements = 1 << 13;
  const bool uses_original =
      original.c != shrunk.c &&
      std::max(original.c.input_elements(), original.c.output_elements()) <= kMostElements;
  const auto earlier = std::ssize(failed_runs_);
  Presentation seen{.evidence = shrunk, .terms = longest_sum(shrunk.c.calls.back())};
  bool needs_wider = needs_wider_bounds(shrunk);
  if (needs_wider && !weigh_long_sums(seen)) return {};
  failed_runs_.push_back({shrunk, true, true});
  Result result{.counterexample = redraw(shrunk.c, true, seen.shrunk)};
  if (!result.counterexample && uses_original) {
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
  std::optional<Degrees> fit = result.counterexample ? std::nullopt : find_fit(seen);
  if (fit && !needs_wider && widens_further(*fit)) {
    // Special values could have been the cause, but showed no signs of it.
    needs_wider = true;
    if (!weigh_long_sums(seen)) {
      fit.reset();
    } else if (seen.needs_long_sums) {
      fit = find_fit(seen);
    }
  }
  const bool has_tight_rows = seen.terms > 0 && needs_wider;
  for (int refits = seen.needs_long_sums ? 0 : 3; fit && has_tight_rows; --refits) {
    std::optional<Evidence> failed = try_tight_rows(shrunk.c, under(*fit));
    const bool is_small = failed.has_value();
    if (!failed && uses_original) failed = try_tight_rows(original.c, under(*fit));
    if (!failed) break;
    if (refits > 0 && is_plausible(failed->c, failed->execution)) {
      failed_runs_.push_back({*failed, is_small, false});
      fit = find_fit(seen);
    } else {
      fit.reset();
    }
    if (!fit) result.counterexample = std::move(failed->c);
  }
  if (!fit) {
    failed_runs_.resize(earlier);
    return result;
  }
  is_imprecise_ |= seen.shrunk.is_imprecise() || seen.original.is_imprecise();
  adopt(std::move(*fit));
  return {.is_explained = true};
}

bool Diagnosis::explain_inaccuracy(const Evidence& evidence) {
  if (!relaxations_) relaxations_ = relaxations_for(declared_, evidence.c.calls[0]);
  const auto rounding = std::ranges::find(*relaxations_, "rounding", &Relaxation::key);
  if (rounding == relaxations_->end()) return false;
  Degrees fit = fit_;
  fit.resize(relaxations_->size());
  fit[rounding - relaxations_->begin()] = 1;
  if (!passes(fit, evidence) || !short_sums().leans()) return false;
  failed_runs_.push_back({evidence, false, true});
  adopt(std::move(fit));
  return true;
}

bool Diagnosis::needs_only_assumed(const Evidence& evidence) {
  const auto has_its_shapes = [&](const Call& call) {
    return declared_.op->gives_shapes_of(call, assumed_);
  };
  if (!assumed_.conventions.empty() && !std::ranges::all_of(evidence.c.calls, has_its_shapes))
    return true;
  return !of_schemes_.empty() && passes({}, evidence);
}

bool Diagnosis::explain_by_convention(const Case& c) {
  for (const std::string& convention : declared_.op->conventions) {
    Target other = declared_;
    other.numerics = relaxed();
    other.numerics.follow(convention);
    Case refitted = c;
    for (Call& call : refitted.calls) refit_call(other, call);
    if (refitted == c || !other.takes(refitted)) continue;
    const Outcome outcome = checker_.check(other, refitted);
    if (outcome.failure || outcome.refusal) continue;
    assumed_.follow(convention);
    return true;
  }
  return false;
}

void Diagnosis::adopt(Degrees fit) {
  fit_ = std::move(fit);
  in_use_.assign(fit_.size(), 0);
  for (const FailedRun& failed_run : failed_runs_) {
    if (!failed_run.is_reported) continue;
    std::ranges::transform(in_use_, needed_by(failed_run.evidence), in_use_.begin(),
                           std::ranges::max);
  }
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
  if (needs_only_assumed(evidence)) return changed_lines(assumed_, declared_.numerics);
  return changed_lines(under(needed_by(evidence)), assumed_);
}

bool Diagnosis::needs_wider_bounds(const Evidence& evidence) {
  return !needs_only_assumed(evidence) && !passes(weakest(Reach::special_values)[0], evidence);
}

bool Diagnosis::widens_further(const Degrees& degrees) const {
  for (size_t i = 0; i < degrees.size(); ++i) {
    const size_t before = i < fit_.size() ? fit_[i] : 0;
    if ((*relaxations_)[i].reach != Reach::special_values && degrees[i] > before) return true;
  }
  return false;
}

bool Diagnosis::rests_on_last_bits(const Evidence& evidence) {
  return !is_imprecise_ && needs_wider_bounds(evidence);
}

std::string explanation_in_words(const std::vector<NumericsLine>& lines) {
  static const std::map<std::string, std::string_view> kPhrases{
      {"flush_subnormals", "{} subnormals flush to zero"},
      {"nan", "NaN need not propagate"},
      {"signed_zero", "zero may have either sign"},
      {"rounding", "results may round to either neighbour"},
      {"matmul_inputs", "the operands of products are cut to {}"},
      {"accumulate", "sums accumulate in {}"},
      {"infinity", "infinities need not propagate"},
      {"means", "means are running ones, or scale each term first"},
      {"integer_sums", "integer sums saturate"},
      {"intermediates", "intermediates are stored in the tensors' type"},
      {"cancellation",
       "its algorithm cancels, and so errs by {} roundings of the magnitudes that it reads"},
      {"requantize", "it requantizes by the scheme {}"},
      {"activations", "it quantizes its activations on the fly"},
      {"conventions", "it follows the convention {}"},
      {"compute", "intermediates round to {}"}};
  std::vector<std::string> phrases;
  for (const auto& [key, value] : lines) {
    std::string bare = value;
    std::erase_if(bare, [](char letter) {
      return std::string_view("\"[]").find(letter) != std::string_view::npos;
    });
    if (key == "matmul_inputs" && bare.ends_with("x3")) {
      phrases.push_back(
          fmt::format("products are split into three in {}", bare.substr(0, bare.size() - 2)));
      continue;
    }
    const auto phrase = kPhrases.find(key);
    phrases.push_back(phrase == kPhrases.end()
                          ? fmt::format("{} is approximate", key.substr(key.find('.') + 1))
                          : fmt::format(fmt::runtime(phrase->second), bare));
  }
  return fmt::format("{}", fmt::join(phrases, ", and "));
}

}  // namespace opfuzz
