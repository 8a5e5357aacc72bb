#pragma once

#include "generators/case.h"

namespace opfuzz {

/// Cases that between them hold every bit pattern of an element-wise operator's input, or every
/// pair for two inputs, under each setting of its flags and texts.
class SweepCases {
 public:
  static constexpr int kMostBits = 32;

  /// Nothing if the operator is not element-wise, or its inputs have more than `most_bits` bits.
  static std::optional<SweepCases> make(const Target& target, int most_bits);

  int64_t count() const { return chunks_ * std::ssize(settings_); }
  /// Valid until the next call.
  const Case& generate(int64_t index);

  /// The inputs' bits, joined, that stand at this position of this case.
  uint64_t pattern(int64_t index, int64_t position) const;
  /// How many of the case's first elements have not been in an earlier case.
  int64_t fresh_values(int64_t index) const;
  int64_t setting_of(int64_t index) const { return index / chunks_; }

 private:
  SweepCases(Target target, Case plain, std::vector<std::vector<Attribute>> settings, int bits);

  Target target_;
  Case case_;
  std::vector<std::vector<Attribute>> settings_;
  int bits_;
  int64_t chunks_;
};

}  // namespace opfuzz
