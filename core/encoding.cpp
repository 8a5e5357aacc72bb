#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/core/text.h>

#include <algorithm>
#include <deque>

#include "core/block_formats.h"

namespace opfuzz {
namespace {

constexpr size_t kBuiltIn = kDTypes.size() + kBlockNames.size();
constexpr size_t kMostDefined = 256 - kBuiltIn;
constexpr int64_t kLargestBlock = 4096;

/// It grows only while libraries are loaded, and its entries never move.
std::deque<opfuzz_encoding>& defined() {
  static std::deque<opfuzz_encoding> encodings;
  return encodings;
}

const char* flaw_in_scales(const opfuzz_encoding& encoding) {
  const std::optional<DType> dtype = find_dtype(encoding.scale_type);
  if (dtype ? !is_float(*dtype) || is_packed(*dtype)
            : encoding.scale_type != std::string_view("e8m0"))
    return "its scale_type must be e8m0, or a float of 8 bits or more";
  const int64_t size = dtype ? size_of(*dtype) : 1;
  const bool lie_inside = encoding.scale_offset >= 0 && encoding.scale_offset < encoding.bytes &&
                          encoding.scale_count >= 1 &&
                          encoding.scale_count <= (encoding.bytes - encoding.scale_offset) / size;
  return lie_inside ? nullptr
                    : "its scale_offset and scale_count must put a scale inside the block";
}

const char* flaw_in(const opfuzz_encoding& encoding) {
  const std::string_view name = encoding.name;
  const auto has_name = [&](const opfuzz_encoding& other) { return other.name == name; };
  if (find_dtype(name) || std::ranges::count_if(defined(), has_name) > 1)
    return "it is defined twice";
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos)
    return "its name must be lower-case letters, digits and underscores";
  if (std::min(encoding.elements, encoding.bytes) < 1 || encoding.elements > kLargestBlock ||
      encoding.bytes > 8 * kLargestBlock)
    return "a block must have 1 to 4096 elements, in 1 to 32768 bytes";
  if (encoding.decode == nullptr) return "it has no decode function";
  if (!(encoding.max_error >= 0 && encoding.max_error <= 1))
    return "its max_error must be from 0 to 1";
  return encoding.scale_type == nullptr ? nullptr : flaw_in_scales(encoding);
}

Shape rescaled(DType dtype, const Shape& shape, int64_t from, int64_t to, const char* unit) {
  if (shape.empty() || shape[-1] % from != 0)
    throw InvalidCase(
        fmt::format("a row of {} must be whole blocks of {} {}", name_of(dtype), from, unit));
  return shape.with(-1, shape[-1] / from * to);
}

}  // namespace

bool define_encoding(const opfuzz_encoding& encoding) {
  const auto is_same = [&](const opfuzz_encoding& other) {
    return other.name == encoding.name && other.decode == encoding.decode;
  };
  // A plugin may be opened twice.
  if (encoding.name != nullptr && std::ranges::none_of(defined(), is_same))
    defined().push_back(encoding);
  return true;
}

std::vector<std::string> defined_encodings() {
  std::vector<std::string> names;
  for (const opfuzz_encoding& encoding : defined()) names.emplace_back(encoding.name);
  return names;
}

std::string_view detail::name_of_defined(DType dtype) { return encoding_of(dtype).name; }

DType parse_dtype(std::string_view name) {
  const std::string wanted = folded(name);
  for (size_t i = 0; i < defined().size(); ++i) {
    if (folded(defined()[i].name) != wanted) continue;
    const char* flaw = i < kMostDefined ? flaw_in(defined()[i]) : "too many are defined before it";
    if (flaw != nullptr)
      throw Error(fmt::format("the encoding '{}' cannot be used: {}", name, flaw));
    return static_cast<DType>(kBuiltIn + i);
  }
  if (const auto dtype = find_dtype(wanted)) return *dtype;
  std::vector<std::string> known;
  for (size_t i = 0; i < kBuiltIn + std::min(defined().size(), kMostDefined); ++i)
    known.emplace_back(name_of(static_cast<DType>(i)));
  throw Error(unknown_name("type", name, known));
}

const opfuzz_encoding& encoding_of(DType block_type) {
  const BlockFormat* format = block_format(block_type);
  return format != nullptr ? format->encoding
                           : defined().at(static_cast<size_t>(block_type) - kBuiltIn);
}

Elements decoded(const Elements& blocks) {
  Elements values(DType::f32, value_shape(blocks.dtype(), {blocks.size()})[0]);
  if (values.size() > 0)
    encoding_of(blocks.dtype())
        .decode(blocks.data(), reinterpret_cast<float*>(values.data()), values.size());
  return values;
}

Shape stored_shape(DType dtype, const Shape& values) {
  if (!is_block(dtype)) return values;
  const opfuzz_encoding& encoding = encoding_of(dtype);
  return rescaled(dtype, values, encoding.elements, encoding.bytes, "values");
}

Shape value_shape(DType dtype, const Shape& stored) {
  if (!is_block(dtype)) return stored;
  const opfuzz_encoding& encoding = encoding_of(dtype);
  return rescaled(dtype, stored, encoding.bytes, encoding.elements, "bytes");
}

}  // namespace opfuzz
