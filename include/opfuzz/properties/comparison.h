#pragma once

// Judges tensors that were computed elsewhere.

#include <opfuzz/core/tensor.h>
#include <opfuzz/properties/mismatch.h>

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

/// A valid call on these inputs. `attributes` is lines of TOML, and must give each one. Throws
/// Error.
Call make_call(const std::string& op, std::vector<Operand> inputs, std::string_view attributes,
               DType result_dtype);

/// Against the intervals that follow from the inputs. Throws Error if the shape or type is wrong.
Mismatch compare_with_operator(const std::string& op, const Call& call, const Numerics& numerics,
                               const Operand& actual, size_t output = 0);

/// Against expected values: within the numerics' fixed tolerance, or else equal once rounded to
/// the actual tensor's type. Throws Error if the shapes differ.
Mismatch compare_with_expected(const Operand& expected, const Numerics& numerics,
                               const Operand& actual);

inline std::optional<std::string> fault_in(const Mismatch& mismatch) {
  return mismatch.count == 0 ? std::nullopt : std::optional(mismatch.text());
}

}  // namespace opfuzz
