#pragma once

#include <kernel_table.h>

#include <span>

namespace backend {

/// The elements of a dense operand.
template <class T>
std::span<T> elements(const Operand& operand) {
  return {reinterpret_cast<T*>(operand.data), static_cast<size_t>(operand.size())};
}

/// A dense operand in memory of the kernel's own.
template <class T>
struct Scratch {
  Scratch(const Call& call, DType dtype, const opfuzz::Shape& shape)
      : values(shape.product()), operand(call.inputs[0]) {
    operand.dtype = dtype;
    operand.type_name = name_of(dtype);
    operand.shape = shape;
    operand.strides = dense_strides(shape);
    operand.data = reinterpret_cast<std::byte*>(values.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::vector<T> values;
  Operand operand;
};

}  // namespace backend
