#pragma once

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/target.h>

#include "generators/fill.h"

namespace opfuzz {

/// Writes an input's values, and keeps them inside what the kernel declares.
class ValueWriter {
 public:
  ValueWriter(Elements& values, const std::optional<ValueLimit>& limit);

  const Elements& values() const { return values_; }
  DType dtype() const { return values_.dtype(); }
  int64_t size() const { return values_.size(); }
  /// The finite values that may be written.
  const ValueLimit& range() const { return range_; }
  /// Whether that leaves out some of the type's finite values.
  bool is_narrowed() const {
    return range_.low > lowest_of(dtype()) || range_.high < format_of(dtype()).max;
  }

  void fill(Choices& choices, Distribution distribution);
  void put(int64_t position, long double value);
  /// Sets these bits in the element's fraction, if it is a NaN. A quiet one stays quiet.
  void add_nan_payload(int64_t position, uint64_t payload);
  /// If the element is a NaN, leaves only its lowest fraction bit, which narrowing loses.
  void make_signalling(int64_t position);
  /// Brings in range whatever was written by other means.
  void enforce_limit();

 private:
  Elements& values_;
  ValueLimit range_;
  bool is_limited_;
};

}  // namespace opfuzz
