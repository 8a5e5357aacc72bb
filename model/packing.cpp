#include "model/packing.h"

#include <algorithm>

namespace opfuzz {
namespace {

/// Not zero, so that a kernel which counts the spare half of a byte is wrong.
constexpr std::byte kSpareHalf{0xb};
constexpr std::byte kLowHalf{0xf};

int64_t row_length(const Operand& operand) { return operand.shape.empty() ? 1 : operand.shape[-1]; }

Elements retyped(const Elements& values, DType dtype) {
  Elements bytes(dtype, values.size());
  std::copy_n(values.data(), values.size(), bytes.data());
  return bytes;
}

void pack_halves(Operand& operand) {
  const int64_t length = row_length(operand);
  if (!operand.shape.empty()) operand.shape[-1] = (length + 1) / 2;
  operand.strides = dense_strides(operand.shape);
  Elements bytes(DType::u8, operand.values.size() == 0 ? 0 : operand.size());
  std::byte* to = bytes.data();
  for (int64_t start = 0; start < operand.values.size(); start += length) {
    const std::byte* row = operand.values.at(start);
    for (int64_t i = 0; i < length; i += 2)
      *to++ = (row[i] & kLowHalf) | (i + 1 < length ? row[i + 1] : kSpareHalf) << 4;
  }
  operand.values = std::move(bytes);
}

}  // namespace

bool has_packed_types(const Call& call) {
  return std::ranges::any_of(call.inputs, is_packed, &Operand::dtype) ||
         std::ranges::any_of(call.outputs, is_packed, &Operand::dtype);
}

Call packed(const Call& call) {
  Call bytes = call;
  for (size_t slot = 0; slot < bytes.slots(); ++slot) {
    Operand& operand = bytes.at(slot);
    if (!is_packed(operand.dtype)) continue;
    if (is_block(operand.dtype)) {
      operand.values = retyped(operand.values, DType::u8);
    } else {
      pack_halves(operand);
    }
    operand.dtype = DType::u8;
  }
  return bytes;
}

void unpack(const Operand& output, Elements& values) {
  if (!is_packed(output.dtype)) return;
  if (is_block(output.dtype)) {
    values = retyped(values, output.dtype);
    return;
  }
  const int64_t length = row_length(output);
  const unsigned sign = output.dtype == DType::i4 ? 8 : 0;
  Elements halves(output.dtype, output.size());
  const std::byte* row = values.data();
  for (int64_t start = 0; start < halves.size(); start += length, row += (length + 1) / 2) {
    for (int64_t i = 0; i < length; ++i) {
      const auto half = std::to_integer<unsigned>(row[i / 2] >> (i % 2 * 4) & kLowHalf);
      *halves.at(start + i) = static_cast<std::byte>((half ^ sign) - sign);
    }
  }
  values = std::move(halves);
}

}  // namespace opfuzz
