#include <opfuzz/core/validation.h>
#include <opfuzz/generators/case.h>
#include <opfuzz/properties/cause.h>
#include <opfuzz/properties/shrink/complexity.h>
#include <opfuzz/properties/shrink/passes.h>
#include <opfuzz/properties/shrink/reshaping.h>
#include <opfuzz/properties/shrinker.h>

#include <algorithm>
#include <memory>

namespace opfuzz {
namespace {

using namespace shrink;

/// Cheap cuts come first, so that the costly passes work on a small case.
constexpr std::array<Pass, 11> kPasses{
    drop_calls,   focus_on_failure,   drop_inputs,     crop_axes,      plain_layouts, remove_axes,
    regroup_axes, simpler_attributes, try_small_sizes, uniform_values, simpler_values};

/// The edited case, if it is valid, admitted and simpler.
std::optional<Case> apply(const Target& target, const Case& current, const Edit& edit) {
  Case c = current;
  try {
    edit(c);
    if (c == current) return std::nullopt;
    for (Call& call : c.calls) {
      refit_outputs(target, call);
      settle_shared_memory(call);
    }
    if (!is_simpler(*target.op, c, current) || target.refuses(c) != nullptr) return std::nullopt;
    validate(c);
  } catch (const InvalidCase&) {
    return std::nullopt;
  }
  return c;
}

class Shrinker {
 public:
  Shrinker(const Target& target, Shrunk start, const FailureTest& fails, ShrinkBudget budget)
      : target_(target), best_(std::move(start)), fails_(fails), budget_(budget) {}

  Shrunk run() && {
    do {
      // Stops once every pass in turn has had no effect.
      for (size_t pass = 0, idle = 0; idle < kPasses.size() && !best_.ran_out; ++pass) {
        idle = run_pass(kPasses[pass % kPasses.size()]) ? 1 : idle + 1;
      }
    } while (!best_.ran_out && try_fresh_cases());
    return std::move(best_);
  }

 private:
  bool attempt(Case candidate) {
    budget_.elements -= candidate.input_elements() * candidate.runs;
    best_.ran_out = --budget_.attempts < 0 || budget_.elements < 0;
    std::optional<Failure> failure = best_.ran_out ? std::nullopt : fails_(candidate);
    if (failure) best_ = {std::move(candidate), std::move(*failure)};
    return failure.has_value();
  }

  bool run_pass(Pass pass) {
    bool improved = false;
    // After a success the list is made anew, and goes on from about where it was.
    for (size_t next = 0, misses = 0; !best_.ran_out; misses = 0) {
      Edits edits(target_, best_.c, best_.failure);
      pass(edits);
      const size_t count = edits.list.size();
      for (next = next < count ? next : 0; misses < count && !best_.ran_out;
           ++misses, next = (next + 1) % count) {
        std::optional<Case> candidate = apply(target_, best_.c, edits.list[next]);
        if (candidate && attempt(std::move(*candidate))) break;
      }
      if (misses == count) break;
      improved = true;
    }
    return improved;
  }

  /// Edits change one thing at a time, and so get stuck where shapes and attributes must change
  /// together. Fresh, smaller cases get past that. They may not bring in what could be another bug.
  bool try_fresh_cases() {
    constexpr int64_t kFreshCases = 250;
    constexpr int64_t kLargestOperand = 48;
    int64_t largest = 0;
    for (const Call& call : best_.c.calls) {
      for (const Operand& input : call.inputs) largest = std::max(largest, input.size());
    }
    if (largest <= 1 || largest > 16 * kLargestOperand) return false;
    const Traits traits(*target_.op, best_.c);
    CaseGenerator generator(target_, {.max = std::min(4 * largest, kLargestOperand)});
    for (int64_t index = 0; index < kFreshCases && !best_.ran_out; ++index) {
      Choices choices(static_cast<uint64_t>(++fresh_seed_));
      Case c;
      try {
        c = generator.generate(choices);
      } catch (const Error&) {
        return false;  // The kernel takes nothing this small.
      }
      c.runs = best_.c.runs;
      if (c.calls.size() > best_.c.calls.size()) c.calls.resize(best_.c.calls.size());
      if (c.input_elements() >= best_.c.input_elements()) continue;
      if (Traits(*target_.op, c).adds_to(traits)) tame(generator, choices, c);
      if (!Traits(*target_.op, c).adds_to(traits) && attempt(std::move(c))) return true;
    }
    return false;
  }

  static void tame(CaseGenerator& generator, Choices& choices, Case& c) {
    for (Call& call : c.calls) {
      for (size_t slot = 0; slot < call.slots(); ++slot) {
        Placement& placement = call.at(slot).placement;
        placement = {.guard = placement.guard};
      }
    }
    generator.redraw_values(choices, c, ValueClass::distinct);
  }

  const Target& target_;
  Shrunk best_;
  const FailureTest& fails_;
  ShrinkBudget budget_;
  int64_t fresh_seed_ = 0;
};

}  // namespace

Shrunk shrink_case(const Target& target, Case c, Failure failure, const FailureTest& fails,
                   ShrinkBudget budget) {
  return Shrinker(target, {std::move(c), std::move(failure)}, fails, budget).run();
}

std::function<std::optional<Case>()> shrink_candidates(const Target& target, const Case& c) {
  struct Listing {
    Listing(Target for_target, Case of) : target(std::move(for_target)), c(std::move(of)) {
      for (const Pass pass : kPasses) pass(edits);
    }
    const Target target;
    const Case c;
    const Failure unknown;
    Edits edits{target, c, unknown};
  };
  return [listing = std::make_shared<const Listing>(target, c), next = size_t{0}]() mutable {
    std::optional<Case> candidate;
    while (!candidate && next < listing->edits.list.size()) {
      candidate = apply(listing->target, listing->c, listing->edits.list[next++]);
    }
    return candidate;
  };
}

}  // namespace opfuzz
