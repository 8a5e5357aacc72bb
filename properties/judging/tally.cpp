#include "properties/judging/tally.h"

#include <algorithm>

namespace opfuzz {

void Tally::Refusals::add(int64_t more_cases, int64_t more_elements, std::string_view reason) {
  if (cases == 0) reason.copy(first_reason.data(), first_reason.size() - 1);
  cases += more_cases;
  elements += more_elements;
}

Tally::SizeClass& Tally::class_of(const Case& c) {
  return sizes[std::ranges::lower_bound(kSizeLimits, c.largest_operand()) - kSizeLimits.begin()];
}

void Tally::discount(const Case& c) {
  SizeClass& size = class_of(c);
  --size.cases;
  size.drawn -= c.output_elements();
}

Tally::SizeClass& Tally::count(const Case& c) {
  SizeClass& size = class_of(c);
  ++cases;
  ++size.cases;
  size.drawn += c.output_elements();
  return size;
}

void Tally::record(SizeClass& size, const Case& c, const Outcome& outcome,
                   const Coverage& classes) {
  elements += outcome.elements;
  bounded += outcome.bounded;
  size.bounded += outcome.bounded;
  if (const std::optional<Refusal>& refusal = outcome.refusal) {
    const int64_t unjudged = c.output_elements() - outcome.elements;
    refusals[refusal->kind].add(1, refusal->is_too_slow ? 0 : unjudged, refusal->reason);
    if (refusal->is_too_slow) size.drawn -= unjudged;
  } else {
    coverage |= classes;
  }
}

void Tally::record_rows(int64_t row_length, const Case& c, const Outcome& outcome) {
  // The short rows of another call would be counted too.
  if (row_length < kRowLengths[0] || outcome.failure || c.calls.size() > 1) return;
  if (outcome.refusal && outcome.refusal->is_too_slow) return;
  long_rows[std::ranges::upper_bound(kRowLengths, row_length) - kRowLengths.begin() - 1] +=
      {1, c.output_elements(), outcome.bounded};
}

Tally::SizeClass& Tally::SizeClass::operator+=(const SizeClass& other) {
  cases += other.cases;
  drawn += other.drawn;
  bounded += other.bounded;
  return *this;
}

Tally::SizeClass Tally::all_long_rows() const {
  SizeClass all;
  for (const SizeClass& rows : long_rows) all += rows;
  return all;
}

Tally& Tally::operator+=(const Tally& other) {
  cases += other.cases;
  elements += other.elements;
  bounded += other.bounded;
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] += other.sizes[i];
  for (size_t i = 0; i < long_rows.size(); ++i) long_rows[i] += other.long_rows[i];
  error += other.error;
  for (size_t kind = 0; kind < refusals.size(); ++kind) {
    const Refusals& more = other.refusals[kind];
    refusals[kind].add(more.cases, more.elements, more.first_reason.data());
  }
  coverage |= other.coverage;
  return *this;
}

int64_t Tally::drawn() const {
  int64_t sum = 0;
  for (const SizeClass& size : sizes) sum += size.drawn;
  return sum;
}

bool Tally::is_skipped() const {
  int64_t refused = 0;
  for (const Refusals& each : refusals) refused += each.cases;
  return refusals[Refusal::skipped].cases > 0 && refused == cases && elements == 0;
}

}  // namespace opfuzz
