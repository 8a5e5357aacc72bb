#pragma once

#include <opfuzz/core/small_float.h>

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace opfuzz {

/// In a case, each 4-bit element has a byte to itself, and the elements of a block type are the
/// bytes of its blocks: see encoding.h. Users' own block types are numbered after these.
enum class DType : uint8_t {
  // clang-format off
  f64, f32, f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f4e2m1,
  i64, i32, i8, u8, i4, u4, boolean,
  q4_0, q4_1, q5_0, q5_1, q8_0, q2_k, q3_k, q4_k, q5_k, q6_k, q8_k, mxfp4, nvfp4,
  // clang-format on
};

inline constexpr std::array<std::string_view, 13> kBlockNames{
    "q4_0", "q4_1", "q5_0", "q5_1", "q8_0",  "q2_k", "q3_k",
    "q4_k", "q5_k", "q6_k", "q8_k", "mxfp4", "nvfp4"};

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
  int bits = 8 * static_cast<int>(size);
};

inline constexpr std::array<DTypeInfo, 16> kDTypes{{
    {"f64", 8, 2, {53, 0x1p-1074, 0x1p-1022, 0x1.fffffffffffffp1023, true}},
    {"f32", 4, 2, {24, 0x1p-149, 0x1p-126, 0x1.fffffep127, true}},
    {"f16", 2, 2, {11, 0x1p-24, 0x1p-14, 65504, true}},
    {"bf16", 2, 4, {8, 0x1p-133, 0x1p-126, 0x1.fep127, true}},
    {"f8e4m3", 1, 10, {4, 0x1p-9, 0x1p-6, 448, false}},
    {"f8e5m2", 1, 12, {3, 0x1p-16, 0x1p-14, 57344, true}},
    {"f8e4m3fnuz", 1, 11, {4, 0x1p-10, 0x1p-7, 240, false}},
    {"f8e5m2fnuz", 1, 13, {3, 0x1p-17, 0x1p-15, 57344, false}},
    {"f4e2m1", 1, 17, {2, 0.5, 1, 6, false}, 4},
    {"i64", 8, 0, {63, 1, 1, 0x1.fffffffffffffp62, false}},
    {"i32", 4, 0, {31, 1, 1, 2147483647, false}},
    {"i8", 1, 0, {7, 1, 1, 127, false}},
    {"u8", 1, 1, {8, 1, 1, 255, false}},
    {"i4", 1, 0, {3, 1, 1, 7, false}, 4},
    {"u4", 1, 1, {4, 1, 1, 15, false}, 4},
    {"bool", 1, 6, {1, 1, 1, 1, false}},
}};

constexpr bool is_block(DType dtype) { return dtype >= DType::q4_0; }
/// A block type has the row of u8.
constexpr const DTypeInfo& info(DType dtype) {
  return kDTypes[static_cast<size_t>(is_block(dtype) ? DType::u8 : dtype)];
}
/// Whether a kernel gets the type as bytes that each hold more or less than one value.
constexpr bool is_packed(DType dtype) { return is_block(dtype) || info(dtype).bits < 8; }

namespace detail {
std::string_view name_of_defined(DType dtype);
}  // namespace detail

constexpr std::string_view name_of(DType dtype) {
  if (!is_block(dtype)) return info(dtype).name;
  const size_t block = static_cast<size_t>(dtype) - kDTypes.size();
  return block < kBlockNames.size() ? kBlockNames[block] : detail::name_of_defined(dtype);
}
constexpr int64_t size_of(DType dtype) { return static_cast<int64_t>(info(dtype).size); }
constexpr const Format& format_of(DType dtype) { return info(dtype).format; }
constexpr bool is_float(DType dtype) { return dtype < DType::i64; }

/// The most negative finite value.
constexpr double lowest_of(DType dtype) {
  if (dtype == DType::u8 || dtype == DType::u4 || dtype >= DType::boolean) return 0;
  if (is_float(dtype)) return -format_of(dtype).max;
  return -static_cast<double>(uint64_t{1} << format_of(dtype).precision);
}

/// Among the built-in types.
constexpr std::optional<DType> find_dtype(std::string_view name) {
  for (size_t i = 0; i < kDTypes.size() + kBlockNames.size(); ++i) {
    if (name_of(static_cast<DType>(i)) == name) return static_cast<DType>(i);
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
    case DType::f8e4m3fnuz: return visitor(f8e4m3fnuz{});
    case DType::f8e5m2fnuz: return visitor(f8e5m2fnuz{});
    case DType::f4e2m1: return visitor(f4e2m1{});
    case DType::i64: return visitor(i64{});
    case DType::i32: return visitor(i32{});
    case DType::i8:
    case DType::i4: return visitor(i8{});
    case DType::boolean: return visitor(bool{});
    default: return visitor(u8{});
  }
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

/// A set that has the last built-in block type has all of users' own too.
class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) insert(dtype);
  }

  constexpr void insert(DType dtype) { mask_ |= bit_of(dtype); }
  constexpr bool contains(DType dtype) const { return (mask_ & bit_of(dtype)) != 0; }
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
  static constexpr unsigned bit_of(DType dtype) {
    return 1U << static_cast<unsigned>(dtype < DType::nvfp4 ? dtype : DType::nvfp4);
  }

  unsigned mask_ = 0;
};

inline constexpr DTypeSet kFloats{DType::f64, DType::f32, DType::f16, DType::bf16};
inline constexpr DTypeSet kFloat8s{DType::f8e4m3, DType::f8e5m2, DType::f8e4m3fnuz,
                                   DType::f8e5m2fnuz};
inline constexpr DTypeSet kSignedIntegers{DType::i64, DType::i32, DType::i8};
inline constexpr DTypeSet kIntegers = kSignedIntegers | DTypeSet{DType::u8};
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
/// All but the packed types.
inline constexpr DTypeSet kAllTypes = kNumbers | kFloat8s | DTypeSet{DType::boolean};
inline constexpr DTypeSet kBytes{DType::i8, DType::u8};
inline constexpr DTypeSet kNibbles{DType::i4, DType::u4};
inline constexpr DTypeSet kFourBitTypes = kNibbles | DTypeSet{DType::f4e2m1};
inline constexpr DTypeSet kBlockTypes = [] {
  DTypeSet types;
  for (const std::string_view name : kBlockNames) types.insert(*find_dtype(name));
  return types;
}();

constexpr bool has_negative_zero(DType dtype) {
  return is_float(dtype) && dtype != DType::f8e4m3fnuz && dtype != DType::f8e5m2fnuz;
}

}  // namespace opfuzz
