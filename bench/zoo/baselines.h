#pragma once

// Each compares the faulty kernel's output with a correct one under PyTorch's default tolerances.
// Crashes, errors, wrong shapes and stray writes count for them too.

#include <map>

#include "zoo/trial.h"

namespace zoo {

/// Dense N(0, 1) data on random small shapes. It does not shrink.
Attempt run_usual_test(const Subject& subject, int64_t cases);

/// The same structure from rc::gen::inRange and values from rc::gen::arbitrary, with RapidCheck's
/// growing sizes and its shrinking.
Attempt run_plain_rapidcheck(const Subject& subject, int64_t cases);

/// One case of dense N(0, 1) data in long rows, against a reference in high precision. Where the
/// correct kernel fails that too, as sums in f16 do, its own output stands in for the reference.
class LongRowTest {
 public:
  explicit LongRowTest(uint64_t seed) : seed_(seed) {}

  /// Nothing if the operator has no long rows.
  std::optional<bool> finds(const Subject& subject);

 private:
  struct Sample {
    Case c;
    Elements reference;
  };
  const std::optional<Sample>& sample_for(const Target& target);

  uint64_t seed_;
  /// By operator and type, since a reference is slow to work out.
  std::map<std::pair<std::string, DType>, std::optional<Sample>> samples_;
};

}  // namespace zoo
