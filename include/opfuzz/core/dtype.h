#pragma once

#include <opfuzz/core/small_float.h>

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace opfuzz {

enum class DType : uint8_t { f64, f32, f16, bf16, f8e4m3, f8e5m2, i64, i32, i8, u8, boolean };

/// The numbers that a type holds. Integer types have a `step` and a `min_normal` of 1.
struct Format {
  int precision;  ///< Significant bits.
  double step;    ///< The smallest positive value.
  double min_normal;
  double max;
  bool has_infinity;

  /// The largest relative error of rounding to nearest.
  constexpr double unit_roundoff() const { return step / min_normal / 2; }
  constexpr bool contains(const Format& other) const {
    return precision >= other.precision && step <= other.step && max >= other.max;
  }
};

struct DTypeInfo {
  std::string_view name;
  size_t size;
  uint8_t dlpack_code;  ///< As numbered by DLPack 1.x, which added bool and the 8-bit floats.
  Format format;
};

inline constexpr std::array<DTypeInfo, 11> kDTypes{{
    {"f64", 8, 2, {53, 0x1p-1074, 0x1p-1022, 0x1.fffffffffffffp1023, true}},
    {"f32", 4, 2, {24, 0x1p-149, 0x1p-126, 0x1.fffffep127, true}},
    {"f16", 2, 2, {11, 0x1p-24, 0x1p-14, 65504, true}},
    {"bf16", 2, 4, {8, 0x1p-133, 0x1p-126, 0x1.fep127, true}},
    {"f8e4m3", 1, 10, {4, 0x1p-9, 0x1p-6, 448, false}},
    {"f8e5m2", 1, 12, {3, 0x1p-16, 0x1p-14, 57344, true}},
    {"i64", 8, 0, {63, 1, 1, 0x1.fffffffffffffp62, false}},
    {"i32", 4, 0, {31, 1, 1, 2147483647, false}},
    {"i8", 1, 0, {7, 1, 1, 127, false}},
    {"u8", 1, 1, {8, 1, 1, 255, false}},
    {"bool", 1, 6, {1, 1, 1, 1, false}},
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr int64_t size_of(DType dtype) { return static_cast<int64_t>(info(dtype).size); }
constexpr const Format& format_of(DType dtype) { return info(dtype).format; }
constexpr bool is_float(DType dtype) { return dtype < DType::i64; }

/// The most negative finite value.
constexpr double lowest_of(DType dtype) {
  if (dtype == DType::u8 || dtype == DType::boolean) return 0;
  if (is_float(dtype)) return -format_of(dtype).max;
  return -static_cast<double>(uint64_t{1} << format_of(dtype).precision);
}

constexpr std::optional<DType> find_dtype(std::string_view name) {
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

/// Ignores letter case. Throws an Error that suggests the nearest name.
DType parse_dtype(std::string_view name);

/// Calls `visitor` with a zero of the C++ type that `dtype` names.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::f64: return visitor(f64{});
    case DType::f32: return visitor(f32{});
    case DType::f16: return visitor(f16{});
    case DType::bf16: return visitor(bf16{});
    case DType::f8e4m3: return visitor(f8e4m3{});
    case DType::f8e5m2: return visitor(f8e5m2{});
    case DType::i64: return visitor(i64{});
    case DType::i32: return visitor(i32{});
    case DType::i8: return visitor(i8{});
    case DType::u8: return visitor(u8{});
    case DType::boolean: break;
  }
  return visitor(bool{});
}

/// Calls `visitor` with a zero of the unsigned integer that is as wide as `dtype`.
template <class Visitor>
constexpr decltype(auto) visit_word(DType dtype, const Visitor& visitor) {
  switch (size_of(dtype)) {
    case 1: return visitor(uint8_t{});
    case 2: return visitor(uint16_t{});
    case 4: return visitor(uint32_t{});
    default: return visitor(uint64_t{});
  }
}

template <class T>
inline constexpr DType dtype_of = [] {
  const auto matches = [](auto zero) {
    return std::is_same_v<decltype(zero), std::remove_cv_t<T>>;
  };
  size_t index = 0;
  while (!visit_dtype(static_cast<DType>(index), matches)) {
    if (++index == kDTypes.size()) throw "not one of opfuzz's element types";
  }
  return static_cast<DType>(index);
}();

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) insert(dtype);
  }

  constexpr void insert(DType dtype) { mask_ |= 1U << static_cast<unsigned>(dtype); }
  constexpr bool contains(DType dtype) const {
    return ((mask_ >> static_cast<unsigned>(dtype)) & 1U) != 0;
  }
  constexpr bool empty() const { return mask_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.mask_ |= mask_;
    return other;
  }
  bool operator==(const DTypeSet&) const = default;

  struct Iterator {
    unsigned remaining;
    DType operator*() const { return static_cast<DType>(std::countr_zero(remaining)); }
    void operator++() { remaining &= remaining - 1; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {mask_}; }
  static Iterator end() { return {0}; }

 private:
  unsigned mask_ = 0;
};

inline constexpr DTypeSet kFloats{DType::f64, DType::f32, DType::f16, DType::bf16};
inline constexpr DTypeSet kFloat8s{DType::f8e4m3, DType::f8e5m2};
inline constexpr DTypeSet kSignedIntegers{DType::i64, DType::i32, DType::i8};
inline constexpr DTypeSet kIntegers = kSignedIntegers | DTypeSet{DType::u8};
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
inline constexpr DTypeSet kAllTypes = kNumbers | kFloat8s | DTypeSet{DType::boolean};

}  // namespace opfuzz
