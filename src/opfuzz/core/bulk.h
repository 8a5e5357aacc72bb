#pragma once

#include <opfuzz/core/dtype.h>

namespace opfuzz {

// Loops that the compiler vectorises for whichever instruction set includes them.

template <class Number>
void decode_all(DType dtype, const std::byte* from, int64_t count, Number* __restrict to) {
  visit_dtype(dtype == DType::boolean ? DType::u8 : dtype, [&](auto zero) {
    using Element = decltype(zero);
    const auto* elements = reinterpret_cast<const Element*>(from);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 element is a number.
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<Number>(elements[i]);
  });
}

/// For an integer type, the numbers must lie within its range.
template <class Number>
void encode_all(DType dtype, const Number* __restrict from, int64_t count, std::byte* to) {
  visit_dtype(dtype, [&](auto zero) {
    using Element = decltype(zero);
    auto* elements = reinterpret_cast<Element*>(to);
    for (int64_t i = 0; i < count; ++i) elements[i] = static_cast<Element>(from[i]);
  });
}

}  // namespace opfuzz
