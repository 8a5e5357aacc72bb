#pragma once

#include <opfuzz/corpus/store.h>
#include <opfuzz/properties/run.h>
#include <opfuzz/properties/shrink/reduction.h>

namespace opfuzz {

/// Turns one target's failures into findings: saved, confirmed, shrunk, explained and grouped.
class Triage {
 public:
  Triage(const Target& declared, Worker& worker, const RunOptions& options);

  /// The declared target, with the arithmetic that the explained findings need. A search goes on
  /// under it, so that a known quirk cannot hide a bug.
  const Target& current() const { return current_; }
  Checker& checker() { return checker_; }

  /// Returns true if `current` has changed, so that the same case is worth another look.
  bool add_generated(
      const Sighting& seen, Discovery discovery,
      const EarlierCases& earlier = [](int) { return std::nullopt; });
  /// A saved case is reported as it is. Without `group`, each file is a finding.
  void add_saved(const Sighting& seen, const std::filesystem::path& path, bool group);

  /// Whether more searching would only show the same failures again.
  bool has_seen_enough() const { return is_weary() && spare_failures_ <= 0; }
  /// The same, for a search that then ends for good.
  bool gives_up();

  /// Adds the findings, errors and notes.
  void finish(Report& report);

 private:
  struct Entry {
    Finding finding;
    std::optional<Evidence> explained;
  };

  bool is_weary() const;
  /// For a failure that no arithmetic explains.
  Sighting shrink_unexplained(const Sighting& start);
  bool diagnose(const Sighting& original, Sighting& shrunk);
  Entry* find_twin(const Sighting& shrunk, bool is_explained);
  Entry& record(const Sighting& shrunk, bool is_explained, Discovery discovery);
  std::optional<std::filesystem::path> try_saving(
      const std::function<std::filesystem::path()>& save);
  void set_path(Finding& finding, const std::filesystem::path& path) const;
  std::optional<Mismatch> mismatch_of(const Sighting& sighting) const;

  const Target& declared_;
  const RunOptions& options_;
  Target current_;
  Checker checker_;
  Reducer reducer_;
  Diagnosis diagnosis_;
  std::vector<Entry> entries_;
  std::vector<std::string> errors_;
  std::vector<std::string> notes_;
  int64_t wasted_effort_ = 0;
  bool expects_failures_;
  int64_t spare_failures_;  ///< So that what is expected does not end the search.
  bool has_given_up_ = false;
};

}  // namespace opfuzz
