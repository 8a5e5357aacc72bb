#pragma once

#include <deque>
#include <map>

#include "properties/findings/report.h"
#include "properties/triage/reduction.h"

namespace opfuzz {

/// One target's expected findings, and the test of whether a failure is one of them.
///
/// A failure is a known bug's if it shrinks to a case like that bug's own. But any large failure
/// can shrink into a small bug that the same kernel has. So a failure is first tried on a shorter
/// axis with the same remainder: if that passes, the known bug does not account for it.
class KnownBugs {
 public:
  KnownBugs(const Target& declared, Reducer& reducer) : declared_(declared), reducer_(reducer) {}

  void add(Finding bug) { bugs_.push_back(std::move(bug)); }
  std::deque<Finding>& all() { return bugs_; }

  /// The bug whose own failure is like this shrunk one, or null.
  Finding* match(const Observation& shrunk, const std::vector<NumericsLine>& explanation = {});
  /// Whether a failure, as it was first seen, has all that the bug needs.
  static bool may_have_caused(const Finding& bug, FailureKind kind, const Traits& traits);

  struct Attribution {
    Finding* bug = nullptr;
    /// Without a bug: a smaller form of the failure, if one was met.
    std::optional<Observation> other;
    bool is_shrunk = false;  ///< Shrinking `other` further would take it into a known bug.
  };
  /// One failure is examined for each class of case, and the rest of the class follow it.
  Attribution attribute(const Target& target, const Observation& seen);
  /// The same, for the very element that the failure names.
  Attribution examine(const Target& target, const Observation& seen);
  /// Gives the failure's class to a bug that only a full shrink has shown it to be.
  void remember(const Observation& seen, const Traits& traits, Finding& bug) {
    by_class_[class_of(seen, traits)] = &bug;
  }

 private:
  using FailureClass = std::tuple<std::string, uint64_t, uint64_t, bool>;
  Traits traits_of(const Observation& observation) const;
  static FailureClass class_of(const Observation& seen, const Traits& traits);

  const Target& declared_;
  Reducer& reducer_;
  std::deque<Finding> bugs_;
  std::map<FailureClass, Finding*> by_class_;
};

}  // namespace opfuzz
