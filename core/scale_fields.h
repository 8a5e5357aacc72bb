#pragma once

#include <opfuzz/core/encoding.h>

namespace opfuzz {

/// The scales of an encoding's blocks, as numbers.
class ScaleFields {
 public:
  explicit ScaleFields(const opfuzz_encoding& encoding);

  int64_t count;  ///< In a block. It is 0 if the encoding does not say where they are.
  Format format;
  /// Narrower scales have no sign, infinity or NaN that kernels agree on.
  bool is_ieee;

  /// Rounds to the scale's type.
  void set(std::byte* block, int64_t field, double value) const;

 private:
  DType dtype_;  ///< u8 for an exponent.
  int64_t offset_;
};

}  // namespace opfuzz
