#include "properties/shrinking/shrinker.h"

#include <opfuzz/properties/rapidcheck.h>

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "generators/reshaping.h"
#include "model/validation.h"
#include "properties/shrinking/complexity.h"
#include "properties/shrinking/fresh_calls.h"
#include "properties/shrinking/traits.h"

namespace opfuzz {
namespace {

using namespace shrink;

/// Cheap cuts come first, so that the costly passes work on a small case.
constexpr std::array<Pass, 13> kPasses{
    drop_calls,           focus_on_failure, drop_inputs,        crop_axes,       plain_layouts,
    remove_axes,          regroup_axes,     simpler_attributes, try_small_sizes, crop_and_adjust,
    simpler_quantization, uniform_values,   simpler_values};
/// Those before the passes over values.
constexpr size_t kStructurePasses = kPasses.size() - 3;

/// Fewer inputs can make a far larger output, as two vectors do in a product.
bool is_affordable(const Case& c, const Case& current) {
  constexpr int64_t kCheapElements = 1 << 16;
  constexpr int64_t kCheapProducts = 1 << 24;
  // With more padding, each further output may read all of the inputs.
  const auto products = [](const Case& each) {
    return each.input_elements() * each.output_elements();
  };
  return c.output_elements() <=
             std::max({current.output_elements(), current.input_elements(), kCheapElements}) &&
         (c.output_elements() <= std::max(current.output_elements(), c.input_elements()) ||
          products(c) <= std::max(products(current) / 4, kCheapProducts));
}

/// The edited case, if it is valid, admitted and, unless that is waived, simpler.
std::optional<Case> apply(const Target& target, const Case& current, const Edit& edit,
                          bool may_grow = false) {
  Case c = current;
  try {
    edit(c);
    if (c == current) return std::nullopt;
    for (Call& call : c.calls) {
      refit_call(target, call);
      settle_shared_memory(call);
    }
    if (!is_affordable(c, current) || !(may_grow || is_simpler(*target.op, c, current)) ||
        target.refuses(c) != nullptr)
      return std::nullopt;
    // Last, since it costs a forward pass.
    if (target.op->derive) {
      for (Call& call : c.calls) target.op->derive(call, target.numerics);
    }
    validate(c);
  } catch (const InvalidCase&) {
    return std::nullopt;
  }
  return c;
}

uint64_t fingerprint(const Case& c) {
  uint64_t hash = 0;
  const auto add = [&](const void* data, size_t size) {
    hash =
        Choices::mix(hash + std::hash<std::string_view>()({static_cast<const char*>(data), size}));
  };
  const auto add_dims = [&](const Dims& dims) { add(dims.data(), dims.size() * sizeof(int64_t)); };
  for (const Call& call : c.calls) {
    add(&call.poison, sizeof call.poison);
    for (const Attribute& value : call.attributes) {
      add_dims(value.ints);
      add(&value.real, sizeof value.real);
      add(value.text.data(), value.text.size());
    }
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      const Operand& operand = call.at(slot);
      const auto [guard, distance, byte_offset] = operand.placement;
      add_dims(operand.shape + operand.strides);
      add_dims({operand.present ? 1 : 0, operand.alias, static_cast<int64_t>(guard), distance,
                byte_offset});
      add(operand.values.data(), operand.values.size_bytes());
    }
  }
  return hash;
}

/// Takes a multiple of the widest period that fits, among the doublings of `narrowest`, off the
/// longest axis. It stays the longest, since a failure may depend on that.
void cut_longest_axis(const Target& target, Call& call, int64_t least, int64_t narrowest) {
  constexpr int64_t kWidestVector = 64;
  const Binding binding(target.op->signature, call);
  std::vector<Variable> variables = binding.variables();
  if (variables.empty()) return;
  std::ranges::stable_sort(variables, std::greater(), [&](Variable v) { return binding[v]; });
  const int64_t shortest = std::max(least, variables.size() > 1 ? binding[variables[1]] + 1 : 0);
  const int64_t spare = binding[variables[0]] - shortest;
  if (spare < narrowest) return;
  int64_t period = narrowest;
  const int64_t widest = std::max(shortest, kWidestVector);
  while (2 * period <= spare && period < widest) period *= 2;
  // Beside another long axis, a narrower period would change the remainder of their product.
  if (period < widest && variables.size() > 1 && binding[variables[1]] > 1) return;
  crop(target, call, variables[0], {{0, shortest + spare % period}});
}

class Shrinker {
 public:
  Shrinker(const Target& target, Shrunk start, const FailureTest& fails, ShrinkBudget budget)
      : target_(target), best_(std::move(start)), fails_(fails), budget_(std::move(budget)) {}

  Shrunk run() && {
    if (best_.c.judges_accuracy) return std::move(*this).crop_only();
    try_without_empty_axes();
    if (budget_.are_failures_slow) run_pass(try_small_sizes);
    do {
      // Values go last: plain ones hide most wrong indices, and the time spent on a value is lost
      // when it is cropped.
      settle(kStructurePasses);
    } while (try_fresh_cases(true));
    do {
      settle(kPasses.size());
    } while (try_fresh_cases(false));
    return std::move(best_);
  }

 private:
  /// Other values would no longer be random ones. Each attempt is a large case, so there are few.
  Shrunk crop_only() && {
    budget_.attempts = std::min<int64_t>(budget_.attempts, 60);
    for (const Pass pass : {drop_inputs, remove_axes, crop_axes}) run_pass(pass);
    best_.ran_out = false;
    return std::move(best_);
  }

  /// An empty case cannot shrink, and would pass for a bug of its own where any size fails.
  void try_without_empty_axes() {
    const auto fill = [&](Case& c) {
      for (Call& call : c.calls) {
        Binding binding(target_.op->signature, call);
        for (Dims& extents : binding.extents) std::ranges::replace(extents, 0, 1);
        rebind(target_, call, binding);
      }
    };
    if (std::optional<Case> filled = apply(target_, best_.c, fill, true))
      attempt(std::move(*filled));
  }

  /// Runs the first passes until each in turn has had no effect.
  void settle(size_t passes) {
    for (size_t pass = 0, idle = 0; idle < passes && !best_.ran_out; ++pass)
      idle = run_pass(kPasses[pass % passes]) ? 1 : idle + 1;
  }

  bool is_late(double share) const {
    return budget_.time != nullptr && budget_.time->is_reached(share);
  }

  bool attempt(Case candidate) {
    // The passes come round again, and mostly list what they listed before.
    const uint64_t key = fingerprint(candidate);
    if (passed_.contains(key)) return false;
    best_.ran_out = --budget_.attempts < 0 || budget_.elements < 0 || is_late(1) ||
                    (budget_.is_small_enough && budget_.is_small_enough());
    std::optional<Failure> failure = best_.ran_out ? std::nullopt : fails_(candidate);
    budget_.elements -= std::max(candidate.input_elements(), candidate.output_elements()) *
                        (failure ? 1 : candidate.runs);
    if (!failure) passed_.insert(key);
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

  /// Edits change one thing at a time, and so get stuck where shapes, attributes and values must
  /// change together. Fresh, smaller calls get past that, but may not bring in another bug's
  /// traits.
  bool try_fresh_cases(bool is_early) {
    const int64_t elements = best_.c.input_elements();
    if (!is_early && elements == elements_when_stuck_) return false;
    elements_when_stuck_ = elements;
    const Traits traits(target_, best_.c);
    FreshCalls fresh(target_, best_.c, ++fresh_seed_);
    while (const std::optional<Edit> edit = best_.ran_out ? std::nullopt : fresh.next()) {
      // Time must be left for the values.
      if (is_early && is_late(0.5)) break;
      std::optional<Case> c = apply(target_, best_.c, *edit);
      if (c && !Traits(target_, *c).adds_to(traits) && attempt(std::move(*c))) return true;
    }
    return false;
  }

  const Target& target_;
  Shrunk best_;
  const FailureTest& fails_;
  ShrinkBudget budget_;
  std::unordered_set<uint64_t> passed_;
  uint64_t fresh_seed_ = 0;
  int64_t elements_when_stuck_ = -1;
};

}  // namespace

Shrunk shrink_case(const Target& target, Case c, Failure failure, const FailureTest& fails,
                   ShrinkBudget budget) {
  return Shrinker(target, {std::move(c), std::move(failure)}, fails, std::move(budget)).run();
}

std::vector<Case> with_shorter_axis(const Target& target, const Case& c, int64_t least) {
  std::vector<Case> cases;
  // Widths are powers of two, or three times such a power.
  for (const int64_t narrowest : {8, 12}) {
    std::optional<Case> shorter = apply(target, c, [&](Case& edited) {
      for (Call& call : edited.calls) cut_longest_axis(target, call, least, narrowest);
    });
    if (shorter) cases.push_back(std::move(*shorter));
  }
  return cases;
}

std::function<std::optional<Case>()> detail::simpler_cases(const Target& target, const Case& c) {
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
