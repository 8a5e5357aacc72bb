#pragma once

#include <opfuzz/core/dtype.h>
#include <opfuzz/core/shape.h>

#include <cstring>
#include <memory>
#include <string>

namespace opfuzz {

/// Rounds once, to nearest even. Integers truncate and saturate, and NaN becomes 0.
uint64_t encode(DType dtype, long double value);

/// Exact, since `long double` holds every value of every type.
long double decode(DType dtype, uint64_t bits);

/// The nearest value that the type holds.
inline long double rounded_to(DType dtype, long double value) {
  return decode(dtype, encode(dtype, value));
}

/// The distance between the type's neighbours at this value, or at its largest beyond that.
long double ulp_of(long double value, DType dtype);

/// The shortest decimal text that names this element.
std::string element_text(DType dtype, uint64_t bits);

/// "0x3c00", as wide as the type.
std::string bits_text(DType dtype, uint64_t bits);

/// A tensor's exact bits, in row-major order.
class Elements {
 public:
  /// This many bytes past the last element may be read or written, so that a loop can finish its
  /// vector.
  static constexpr size_t kSpareBytes = 64;

  Elements() = default;
  /// The contents are left unset.
  Elements(DType dtype, int64_t count) { reset(dtype, count); }
  Elements(DType dtype, std::initializer_list<long double> values);
  Elements(const Elements& other) { *this = other; }
  Elements(Elements&& other) noexcept { *this = std::move(other); }
  Elements& operator=(const Elements& other);
  Elements& operator=(Elements&& other) noexcept;
  ~Elements() = default;

  /// Keeps the allocation where it is large enough, and leaves the contents unset.
  void reset(DType dtype, int64_t count);

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }
  size_t size_bytes() const { return static_cast<size_t>(size_ * size_of(dtype_)); }
  std::byte* data() { return storage_.get(); }
  const std::byte* data() const { return storage_.get(); }
  std::byte* at(int64_t position) { return data() + position * size_of(dtype_); }
  const std::byte* at(int64_t position) const { return data() + position * size_of(dtype_); }

  uint64_t bits(int64_t position) const {
    return visit_word(dtype_, [&](auto word) -> uint64_t {
      std::memcpy(&word, at(position), sizeof word);
      return word;
    });
  }
  void set_bits(int64_t position, uint64_t bits) {
    visit_word(dtype_, [&](auto word) {
      word = static_cast<decltype(word)>(bits);
      std::memcpy(at(position), &word, sizeof word);
    });
  }
  long double value(int64_t position) const { return decode(dtype_, bits(position)); }
  void set(int64_t position, long double value) { set_bits(position, encode(dtype_, value)); }
  void fill_bits(uint64_t bits);

  /// A dense copy of the view that starts at `offset` and has this shape and these strides.
  Elements gathered(int64_t offset, const Shape& shape, const Strides& strides) const;

  friend bool operator==(const Elements& a, const Elements& b);

 private:
  std::unique_ptr<std::byte[]> storage_;
  size_t capacity_ = 0;
  int64_t size_ = 0;
  DType dtype_ = DType::f32;
};

/// Fills whole elements with these bits.
void fill_elements(DType dtype, std::span<std::byte> bytes, uint64_t bits);

/// The first element that does not have these bits, or null.
const std::byte* find_other(DType dtype, std::span<const std::byte> bytes, uint64_t bits);

/// Copies between two strided views of one shape. Strides count elements.
void copy_strided(DType dtype, const Shape& shape, const std::byte* from,
                  const Strides& from_strides, std::byte* to, const Strides& to_strides);

}  // namespace opfuzz
