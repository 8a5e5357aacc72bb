#pragma once

#include "properties/runs/target_run.h"

namespace opfuzz {

/// Searches one target on a worker, and hands each failure to the triage.
class TargetSearch {
 public:
  TargetSearch(TargetRun& run, Worker& worker, const RunOptions& options, double budget = 1)
      : run_(run), worker_(worker), options_(options), budget_(budget) {}

  /// Goes through the request's cases, until its time or the cap on a default budget is reached.
  void run(SearchRequest request);

  /// Not counting the work on failures that were reported.
  double seconds() const { return searching_seconds_ + excusing_seconds_; }
  /// Says that the cap has ended the search, if it has.
  const std::optional<std::string>& cap_note() const { return cap_note_; }

 private:
  bool should_end(const SearchRequest& request, double seconds);
  Triage::Handled handle(const SearchRequest& request, SearchResult result);

  TargetRun& run_;
  Worker& worker_;
  const RunOptions& options_;
  double budget_;  ///< The factor on a default budget.
  double searching_seconds_ = 0;
  double excusing_seconds_ = 0;
  double compiling_seconds_ = 0;  ///< A part of the searching.
  std::optional<std::string> cap_note_;
};

}  // namespace opfuzz
