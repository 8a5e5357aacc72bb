#include "model/attribute_field.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>

#include <charconv>
#include <cmath>

namespace opfuzz {
namespace {

template <class Number, class... Base>
Number parse_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw Error(fmt::format("cannot read '{}' as a number", text.substr(0, 40)));
  }
  return number;
}

uint64_t bits_of_number(long double number, DType dtype) {
  const uint64_t bits = encode(dtype, number);
  const long double held = decode(dtype, bits);
  if (is_float(dtype) ? std::isfinite(number) && !std::isfinite(held) : held != number) {
    throw Error(fmt::format("{} does not fit {}", number, name_of(dtype)));
  }
  return bits;
}

}  // namespace

uint64_t parse_element(const Json& value, DType dtype) {
  if (value.is_number_unsigned()) return bits_of_number(value.get<uint64_t>(), dtype);
  if (value.is_number_integer()) return bits_of_number(value.get<int64_t>(), dtype);
  if (value.is_number_float()) return bits_of_number(value.get<double>(), dtype);
  if (!value.is_string()) throw Error("expected a number, or bits such as \"0x3c00\"");
  const std::string text = folded(value.get_ref<const std::string&>());
  const auto bits_of_text = [&](std::string_view number) {
    return is_float(dtype) ? bits_of_number(parse_number<double>(number), dtype)
                           : bits_of_number(parse_number<int64_t>(number), dtype);
  };
  if (!text.starts_with("0x")) return bits_of_text(text);
  const size_t equals = std::min(text.find('='), text.size());
  const auto bits =
      parse_number<uint64_t>(trimmed(std::string_view(text).substr(2, equals - 2)), 16);
  if (static_cast<int64_t>(std::bit_width(bits)) > 8 * size_of(dtype)) {
    throw Error(fmt::format("{:#x} does not fit {}", bits, name_of(dtype)));
  }
  if (equals == text.size()) return bits;
  const uint64_t spelled = bits_of_text(trimmed(std::string_view(text).substr(equals + 1)));
  if (spelled == bits || (std::isnan(decode(dtype, spelled)) && std::isnan(decode(dtype, bits))))
    return bits;
  throw Error(fmt::format("the two halves of '{}' differ: those bits are {}. Keep one half", text,
                          element_text(dtype, bits)));
}

Attribute read_attribute(const Table& attributes, const AttributeSpec& spec, DType result_dtype) {
  if (is_bound(spec.kind) && !attributes.find(spec.name))
    return open_bound(spec.kind, result_dtype);
  return read_attribute(attributes[spec.name], spec);
}

Attribute read_attribute(const Field& field, const AttributeSpec& spec) {
  if (is_real(spec.kind)) {
    return {.real = std::bit_cast<double>(
                field.blame([&] { return parse_element(field.json(), DType::f64); }))};
  }
  if (spec.kind == AttributeKind::text) return spec.usual[field.word(spec.texts())];
  if (field.json().is_boolean()) return {{field.flag() ? 1 : 0}};
  return {is_list(spec.kind) ? field.dims() : Dims{field.integer()}};
}

}  // namespace opfuzz
