#pragma once

// Between tensors and the operands of a case, for tests that call a kernel themselves.

#include <opfuzz/core/tensor.h>
#include <opfuzz/model/case.h>

namespace opfuzz {

/// A dense copy.
template <class T>
Operand operand_of(const Tensor<T>& tensor) {
  if (!tensor.present()) return {.present = false};
  Elements values(dtype_of<T>, tensor.size());
  copy_strided(dtype_of<T>, tensor.shape(), reinterpret_cast<const std::byte*>(tensor.data()),
               tensor.strides(), values.data(), dense_strides(tensor.shape()));
  return dense_operand(tensor.shape(), std::move(values));
}

/// A dense view of an input's values.
template <class T>
Tensor<const T> tensor_of(const Operand& input) {
  if (!input.present) return {};
  if (input.dtype != dtype_of<T>) throw Error("the operand has another element type");
  return {reinterpret_cast<const T*>(input.values.data()), input.shape};
}

}  // namespace opfuzz
