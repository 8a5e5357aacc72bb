#include "properties/triage/known_bugs.h"

#include <algorithm>

namespace opfuzz {
namespace {

/// The kind, with the words that tell one crash or error from another. They end where the details
/// of one case begin, such as a shape or an address.
std::string symptom_of(const Failure& failure) {
  const bool has_words = failure.kind == FailureKind::crash || failure.kind == FailureKind::error;
  return std::string(name_of(failure.kind)) +
         (has_words ? failure.message.substr(0, failure.message.find_first_of(",[{0123456789"))
                    : "");
}

}  // namespace

Traits KnownBugs::traits_of(const Observation& observation) const {
  return {declared_, observation.evidence.c};
}

Finding* KnownBugs::match(const Observation& shrunk, const std::vector<NumericsLine>& explanation) {
  if (bugs_.empty()) return nullptr;
  const Traits traits = traits_of(shrunk);
  const auto found = std::ranges::find_if(bugs_, [&](const Finding& bug) {
    if (symptom_of(bug.failure) != symptom_of(shrunk.failure)) return false;
    if (bug.c == shrunk.evidence.c) return true;
    return bug.explanation == explanation && (!explanation.empty() || traits.is_like(bug.traits));
  });
  return found == bugs_.end() ? nullptr : &*found;
}

bool KnownBugs::may_have_caused(const Finding& bug, FailureKind kind, const Traits& traits) {
  return bug.explanation.empty() && is_same_kind(bug.failure.kind, kind) &&
         !bug.traits.as_first_seen().adds_to(traits);
}

KnownBugs::FailureClass KnownBugs::class_of(const Observation& seen, const Traits& traits) {
  // Examining a crash takes many restarts, so only values that a known bug needs tell crashes
  // apart.
  const uint64_t values = is_wrong_value(seen.failure.kind) ? traits.value_class() : 0;
  return {symptom_of(seen.failure), traits.shape_class(), values, seen.failure.position == 0};
}

KnownBugs::Attribution KnownBugs::attribute(const Target& target, const Observation& seen) {
  if (bugs_.empty()) return {};
  const Traits traits = traits_of(seen);
  const auto is_suspect = [&](const Finding& bug) {
    return may_have_caused(bug, seen.failure.kind, traits);
  };
  if (std::ranges::none_of(bugs_, is_suspect)) return {};
  const FailureClass its_class = class_of(seen, traits);
  const auto earlier = by_class_.find(its_class);
  if (earlier != by_class_.end() && (earlier->second == nullptr || is_suspect(*earlier->second)))
    return {earlier->second};
  Attribution attribution = examine(target, seen);
  by_class_[its_class] = attribution.bug;
  return attribution;
}

KnownBugs::Attribution KnownBugs::examine(const Target& target, const Observation& seen) {
  const Traits traits = traits_of(seen);
  for (const Finding& bug : bugs_) {
    if (!may_have_caused(bug, seen.failure.kind, traits)) continue;
    std::optional<Observation> apart = reducer_.shrink_apart(target, seen, bug.c);
    if (!apart) continue;
    // It is not this bug, but it may be a larger one that is known too.
    Finding* larger = match(*apart);
    if (larger != nullptr && larger->c.largest_operand() > bug.c.largest_operand()) return {larger};
    return {.other = std::move(apart), .is_shrunk = true};
  }
  const auto cause_of = [&](const Observation& smaller) {
    Finding* bug = match(smaller);
    return bug != nullptr && may_have_caused(*bug, seen.failure.kind, traits) ? bug : nullptr;
  };
  Observation small = reducer_.shrink_until(target, seen, cause_of);
  if (Finding* bug = cause_of(small)) return {bug};
  // It may have slid into a bug that it did not have at first.
  return {.other = match(small) == nullptr ? std::optional(std::move(small)) : std::nullopt};
}

}  // namespace opfuzz
