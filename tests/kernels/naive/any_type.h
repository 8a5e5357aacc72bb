#pragma once

// Kernels that look their types up at run time, so that each is compiled once for all of them.

#include <opfuzz/gtest.h>

#include <cstring>

namespace naive {

using namespace opfuzz;

/// A tensor of any type. The strides of `bytes` count bytes.
struct AnyTensor {
  DType dtype = DType::f32;
  Tensor<std::byte> bytes;

  const Shape& shape() const { return bytes.shape(); }
  int64_t shape(int64_t axis) const { return bytes.shape(axis); }
  int rank() const { return bytes.rank(); }
  AnyTensor broadcast_to(const Shape& target) const { return {dtype, bytes.broadcast_to(target)}; }

  /// These two convert as `static_cast` does.
  template <class Number>
  Number get(const Index& index) const {
    return visit_dtype(dtype, [from = &bytes[index]](auto zero) {
      return static_cast<Number>(*reinterpret_cast<const decltype(zero)*>(from));
    });
  }
  template <class Number>
  void set(const Index& index, Number value) const {
    visit_dtype(dtype, [value, to = &bytes[index]](auto zero) {
      *reinterpret_cast<decltype(zero)*>(to) = static_cast<decltype(zero)>(value);
    });
  }
  void copy(const Index& index, const std::byte& source) const {
    std::memmove(&bytes[index], &source, size_of(dtype));
  }
};

using Tensors = const std::vector<AnyTensor>&;

/// Calls `kernel` with a zero of the type in which the `ieee` profile computes.
template <class Kernel>
void with_real(DType dtype, const Kernel& kernel) {
  dtype == DType::f64 ? kernel(f64{}) : kernel(f32{});
}

/// The same, but integers are computed as `Integer`.
template <class Integer, class Kernel>
void with_number(DType dtype, const Kernel& kernel) {
  is_float(dtype) ? with_real(dtype, kernel) : kernel(Integer{});
}

std::vector<AnyTensor> any_tensors(const DLTensor* tensors, size_t count);

struct Declaration {
  DTypeSet types;
  DTypeSet result_types;  ///< If empty, each type is its own result.
  bool in_place = false;

  bool add(const char* op, bool (*run)(const opfuzz_call&, const void*)) const;
};

template <class Attributes>
struct Registrar {
  const char* op;
  Declaration declaration;

  template <class Kernel>
  bool operator<<(Kernel /*kernel*/) const {
    return declaration.add(op, [](const opfuzz_call& call, const void* /*row*/) {
      const auto inputs = any_tensors(call.inputs, call.num_inputs);
      const auto outputs = any_tensors(call.outputs, call.num_outputs);
      if constexpr (std::is_invocable_v<Kernel, Tensors, Tensors>) {
        Kernel{}(inputs, outputs);
      } else {
        Kernel{}(inputs, outputs, attributes_from<Attributes>(call));
      }
      return true;
    });
  }
};

}  // namespace naive

/// Registers `naive.op` on any strides. The further arguments are those of a Declaration. Follow it
/// with a lambda's parameters (inputs, outputs, optionally the attributes) and body.
#define NAIVE_KERNEL(op, ...) \
  OPFUZZ_AT_START ::naive::Registrar<::opfuzz::Attrs<#op>>{#op, {__VA_ARGS__}} << []
