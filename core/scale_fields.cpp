#include "core/scale_fields.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {

ScaleFields::ScaleFields(const opfuzz_encoding& encoding)
    : count(encoding.scale_type == nullptr ? 0 : encoding.scale_count),
      dtype_(count == 0 ? DType::u8 : find_dtype(encoding.scale_type).value_or(DType::u8)),
      offset_(encoding.scale_offset) {
  constexpr Format kExponent{1, 0x1p-127, 0x1p-127, 0x1p127, false};
  format = is_float(dtype_) ? format_of(dtype_) : kExponent;
  is_ieee = size_of(dtype_) > 1;
}

void ScaleFields::set(std::byte* block, int64_t field, double value) const {
  if (!is_ieee) value = std::fmin(std::fabs(value), format.max);
  const uint64_t bits =
      is_float(dtype_) ? encode(dtype_, value) : 127 + std::ilogb(std::max(value, format.step));
  std::memcpy(block + offset_ + field * size_of(dtype_), &bits, size_of(dtype_));
}

}  // namespace opfuzz
