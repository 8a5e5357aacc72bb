#pragma once

#include "generators/coverage.h"
#include "properties/judging/checker.h"

namespace opfuzz {

/// What has run on one target. It can live in shared memory, and so outlive a crash.
struct Tally {
  /// Cases are classed by their largest operand: up to each of these sizes, or above them all.
  static constexpr std::array<int64_t, 5> kSizeLimits{8, 64, 512, 4096, 32768};

  /// Cases with long sums are classed by the longest too: from each of these lengths on.
  static constexpr std::array<int64_t, 3> kRowLengths{1024, 4096, 16384};

  /// These count output elements.
  struct SizeClass {
    int64_t cases = 0;
    int64_t drawn = 0;
    int64_t bounded = 0;  ///< In calls that were judged, and passed.

    SizeClass& operator+=(const SizeClass& other);
  };
  struct Refusals {
    int64_t cases = 0;
    int64_t elements = 0;  ///< That were drawn and not judged.
    std::array<char, 200> first_reason{};

    void add(int64_t more_cases, int64_t more_elements, std::string_view reason);
  };

  int64_t cases = 0;
  int64_t elements = 0;  ///< That were judged, and passed.
  int64_t bounded = 0;
  std::array<SizeClass, kSizeLimits.size() + 1> sizes{};
  std::array<Refusals, Refusal::kKinds> refusals{};
  std::array<SizeClass, kRowLengths.size()> long_rows{};
  Coverage coverage;
  MeasuredError error{};  ///< On the cases that are made to measure it.

  /// Counts a case before it runs, since it may crash. Returns its class.
  SizeClass& count(const Case& c);
  /// Adds what that case has done.
  void record(SizeClass& size, const Case& c, const Outcome& outcome, const Coverage& classes);
  /// Adds a case that has not failed to the class of its longest sum, if that is long.
  void record_rows(int64_t row_length, const Case& c, const Outcome& outcome);
  /// Leaves a failed case, which has been counted, out of the elements that were drawn.
  void discount(const Case& c);
  Tally& operator+=(const Tally& other);

  int64_t drawn() const;
  SizeClass all_long_rows() const;
  int64_t declined() const { return refusals[Refusal::declined].cases; }
  /// Whether the kernel has said that this machine cannot run it, and has run nothing.
  bool is_skipped() const;

 private:
  SizeClass& class_of(const Case& c);
};

}  // namespace opfuzz
