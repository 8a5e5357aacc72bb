#include "generators/value_writer.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// The value of the type that is nearest to `bound` on the side of `direction`.
double inward(DType dtype, double bound, int direction) {
  const uint64_t bits = encode(dtype, bound);
  const long double nearest = decode(dtype, bits);
  if ((nearest - bound) * direction >= 0) return static_cast<double>(nearest);
  if (!is_float(dtype)) return static_cast<double>(nearest + direction);
  return static_cast<double>(
      decode(dtype, bits + (std::signbit(nearest) ? -direction : direction)));
}

}  // namespace

ValueWriter::ValueWriter(Elements& values, const std::optional<ValueLimit>& limit)
    : values_(values), range_{lowest_of(dtype()), format_of(dtype()).max}, is_limited_(limit) {
  if (!limit) return;
  if (limit->low > range_.low) range_.low = inward(dtype(), limit->low, 1);
  if (limit->high < range_.high) range_.high = inward(dtype(), limit->high, -1);
  if (!(range_.low <= range_.high)) throw Error("the declared `values` hold no value of the type");
}

void ValueWriter::fill(Choices& choices, Distribution distribution) {
  if (distribution.kind == Distribution::Kind::bits &&
      (is_narrowed() || dtype() == DType::boolean || is_packed(dtype()))) {
    distribution = {.low = range_.low, .high = range_.high + 1, .whole = !is_float(dtype())};
  }
  distribution.min = range_.low;
  distribution.max = range_.high;
  distribution.key = Choices::mix(choices.bits(4) + 1);
  OPFUZZ_ISA_FUNCTION(opfuzz_fill)(distribution, values_);
  if (distribution.kind == Distribution::Kind::bits && is_float(dtype())) enforce_limit();
}

void ValueWriter::put(int64_t position, long double value) {
  if (is_limited_ && !range_.admits(value)) {
    value = std::clamp<long double>(std::isnan(value) ? 0 : value, range_.low, range_.high);
  }
  values_.set(position, value);
}

void ValueWriter::add_nan_payload(int64_t position, uint64_t payload) {
  if (!std::isnan(values_.value(position)) || !format_of(dtype()).has_infinity) return;
  const uint64_t fraction = (uint64_t{1} << (format_of(dtype()).precision - 1)) - 1;
  values_.set_bits(position, values_.bits(position) | (payload & fraction));
}

void ValueWriter::make_signalling(int64_t position) {
  const long double value = values_.value(position);
  if (std::isnan(value) && format_of(dtype()).has_infinity)
    values_.set_bits(position, encode(dtype(), std::copysign(HUGE_VALL, value)) | 1U);
}

void ValueWriter::enforce_limit() {
  for (int64_t i = 0; is_limited_ && i < size(); ++i) {
    if (const long double value = values_.value(i); !range_.admits(value)) put(i, value);
  }
}

}  // namespace opfuzz
