#include <fmt/format.h>
#include <opfuzz/core/elements.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/pages.h"

namespace opfuzz {
namespace {

/// Rounds to odd, after which rounding to a narrower type equals rounding once.
double sticky_double(long double value) {
  const auto nearest = static_cast<double>(value);
  if (nearest == value || !std::isfinite(nearest)) return nearest;
  auto bits = std::bit_cast<uint64_t>(nearest);
  if (std::fabs(nearest) > std::fabs(value)) --bits;
  return std::bit_cast<double>(bits | 1U);
}

template <class T>
T convert(long double value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    return static_cast<T>(std::clamp<long double>(value, Limits::min(), Limits::max()));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(sticky_double(value));
  }
}

using Pattern = std::array<uint64_t, 4>;

/// One element, repeated.
Pattern pattern_of(DType dtype, uint64_t bits) {
  const uint64_t word = visit_word(dtype, [&](auto zero) -> uint64_t {
    using Word = decltype(zero);
    return static_cast<Word>(bits) * (UINT64_MAX / std::numeric_limits<Word>::max());
  });
  return {word, word, word, word};
}

struct CopyAxis {
  int64_t extent;
  int64_t from;
  int64_t to;
};

template <class Word>
void copy_line(const CopyAxis& axis, const Word* from, Word* to) {
  constexpr int64_t kWorthACall = 12;
  if (axis.to == 1 && axis.from == 1 && axis.extent > kWorthACall) {
    std::memcpy(to, from, axis.extent * sizeof(Word));
  } else if (axis.to == 1 && axis.from == 0) {
    std::fill_n(to, axis.extent, *from);
  } else {
    const auto [extent, from_stride, to_stride] = axis;
    for (int64_t i = 0; i < extent; ++i) to[i * to_stride] = from[i * from_stride];
  }
}

template <class Word>
void copy_axes(std::span<const CopyAxis> axes, const Word* from, Word* to) {
  if (axes.size() == 1) return copy_line(axes[0], from, to);
  const auto [extent, from_stride, to_stride] = axes[0];
  for (int64_t i = 0; i < extent; ++i, from += from_stride, to += to_stride) {
    if (axes.size() == 2) {
      copy_line(axes[1], from, to);
    } else {
      copy_axes(axes.subspan(1), from, to);
    }
  }
}

}  // namespace

uint64_t encode(DType dtype, long double value) {
  if (kNibbles.contains(dtype) && !std::isnan(value))
    value = std::clamp<long double>(value, lowest_of(dtype), format_of(dtype).max);
  return visit_dtype(dtype, [&](auto element) {
    element = convert<decltype(element)>(value);
    uint64_t bits = 0;
    std::memcpy(&bits, &element, sizeof element);
    return bits;
  });
}

long double decode(DType dtype, uint64_t bits) {
  // A kernel may store any byte in a bool, and the report must show that byte.
  return visit_dtype(dtype == DType::boolean ? DType::u8 : dtype, [&](auto element) {
    std::memcpy(static_cast<void*>(&element), &bits, sizeof element);
    return static_cast<long double>(element);
  });
}

long double ulp_of(long double value, DType dtype) {
  const Format& format = format_of(dtype);
  if (!is_float(dtype) || !(std::fabs(value) >= format.min_normal)) return format.step;
  const int exponent = std::ilogb(std::min<long double>(std::fabs(value), format.max));
  return std::ldexp(1.0L, exponent + 1 - format.precision);
}

std::string element_text(DType dtype, uint64_t bits) {
  const long double value = decode(dtype, bits);
  if (!is_float(dtype)) return fmt::format("{}", static_cast<int64_t>(value));
  if (std::isnan(value)) return "nan";
  const auto number = static_cast<double>(value);
  if (dtype == DType::f64) return fmt::format("{}", number);
  if (std::fabs(number) < 1e6 && number == std::trunc(number)) return fmt::format("{}", number);
  for (int digits = 1;; ++digits) {
    const double shorter = std::strtod(fmt::format("{:.{}g}", number, digits).c_str(), nullptr);
    if (encode(dtype, shorter) == bits) return fmt::format("{}", shorter);
  }
}

std::string bits_text(DType dtype, uint64_t bits) {
  // By hand, since a large case is saved through this while its run waits to stop.
  std::string text(2 + 2 * size_of(dtype), 'x');
  text[0] = '0';
  for (size_t place = text.size() - 1; place >= 2; --place, bits >>= 4)
    text[place] = "0123456789abcdef"[bits % 16];
  return text;
}

Elements::Elements(DType dtype, std::initializer_list<long double> values)
    : Elements(dtype, static_cast<int64_t>(values.size())) {
  for (int64_t position = 0; const long double value : values) set(position++, value);
}

Elements& Elements::operator=(const Elements& other) {
  if (this == &other) return *this;
  reset(other.dtype_, other.size_);
  std::copy_n(other.data(), size_bytes(), data());
  return *this;
}

Elements& Elements::operator=(Elements&& other) noexcept {
  storage_ = std::move(other.storage_);
  capacity_ = std::exchange(other.capacity_, 0);
  size_ = std::exchange(other.size_, 0);
  dtype_ = other.dtype_;
  return *this;
}

void Elements::reset(DType dtype, int64_t count) {
  dtype_ = dtype;
  size_ = count;
  if (size_bytes() <= capacity_) return;
  storage_ = std::make_unique_for_overwrite<std::byte[]>(size_bytes() + kSpareBytes);
  capacity_ = size_bytes();
  prefer_huge_pages(data(), capacity_);
}

void fill_elements(DType dtype, std::span<std::byte> bytes, uint64_t bits) {
  constexpr size_t kFirstBytes = 512;
  const Pattern pattern = pattern_of(dtype, bits);
  const size_t first = std::min(bytes.size(), kFirstBytes);
  size_t done = 0;
  for (; done + sizeof pattern <= first; done += sizeof pattern)
    std::memcpy(bytes.data() + done, &pattern, sizeof pattern);
  if (done < first) std::memcpy(bytes.data() + done, &pattern, first - done);
  // memcpy uses the widest vectors that the processor has, which this file is not built for.
  for (done = first; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

const std::byte* find_other(DType dtype, std::span<const std::byte> bytes, uint64_t bits) {
  const Pattern pattern = pattern_of(dtype, bits);
  const auto differs_at = [&](size_t at) {
    Pattern found;
    std::memcpy(&found, bytes.data() + at, sizeof found);
    const uint64_t word = pattern[0];
    return ((found[0] ^ word) | (found[1] ^ word) | (found[2] ^ word) | (found[3] ^ word)) != 0;
  };
  size_t at = 0;
  while (at + sizeof pattern <= bytes.size() && !differs_at(at)) at += sizeof pattern;
  const bool is_last = at > 0 && at + sizeof pattern > bytes.size();
  if (is_last && !differs_at(bytes.size() - sizeof pattern)) return nullptr;
  return visit_word(dtype, [&](auto word) -> const std::byte* {
    for (; at < bytes.size(); at += sizeof word) {
      std::memcpy(&word, bytes.data() + at, sizeof word);
      if (word != static_cast<decltype(word)>(bits)) return bytes.data() + at;
    }
    return nullptr;
  });
}

void Elements::fill_bits(uint64_t bits) { fill_elements(dtype_, {data(), size_bytes()}, bits); }

Elements Elements::gathered(int64_t offset, const Shape& shape, const Strides& strides) const {
  Elements result(dtype_, shape.product());
  copy_strided(dtype_, shape, at(offset), strides, result.data(), dense_strides(shape));
  return result;
}

bool operator==(const Elements& a, const Elements& b) {
  return a.dtype_ == b.dtype_ && a.size_ == b.size_ &&
         (a.size_ == 0 || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0);
}

void copy_strided(DType dtype, const Shape& shape, const std::byte* from,
                  const Strides& from_strides, std::byte* to, const Strides& to_strides) {
  std::array<CopyAxis, Dims::kCapacity> axes;
  size_t count = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const CopyAxis next{shape[axis], from_strides[axis], to_strides[axis]};
    if (next.extent == 0) return;
    if (next.extent == 1) continue;
    if (count > 0 && axes[count - 1].from == next.from * next.extent &&
        axes[count - 1].to == next.to * next.extent) {
      axes[count - 1] = {axes[count - 1].extent * next.extent, next.from, next.to};
    } else {
      axes[count++] = next;
    }
  }
  if (count == 0) axes[count++] = {1, 1, 1};
  // A short innermost axis would spend its time on loop overhead.
  constexpr int64_t kShortLine = 8;
  if (axes[count - 1].extent < kShortLine) {
    std::swap(axes[count - 1],
              *std::ranges::max_element(axes.begin(), axes.begin() + count, {}, &CopyAxis::extent));
  }
  visit_word(dtype, [&](auto word) {
    using Word = decltype(word);
    copy_axes<Word>({axes.data(), count}, reinterpret_cast<const Word*>(from),
                    reinterpret_cast<Word*>(to));
  });
}

}  // namespace opfuzz
