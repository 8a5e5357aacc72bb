#pragma once

// Kernels that look their types up at run time, so that each is compiled once for all of them.

#include <opfuzz/gtest.h>

#include <cstring>
#include <memory>

namespace naive {

using namespace opfuzz;

/// A tensor of any type. The strides of `bytes` count bytes. Blocks are decoded. For a 4-bit type,
/// the shape's last axis counts bytes, and an index counts values.
struct AnyTensor {
  DType dtype = DType::f32;
  Tensor<std::byte> bytes;
  std::shared_ptr<Elements> decoded_blocks{};  ///< Which `bytes` then views.

  const Shape& shape() const { return bytes.shape(); }
  int64_t shape(int64_t axis) const { return bytes.shape(axis); }
  int rank() const { return bytes.rank(); }
  AnyTensor broadcast_to(const Shape& target) const {
    return {dtype, bytes.broadcast_to(target), decoded_blocks};
  }

  /// These two convert as `static_cast` does.
  template <class Number>
  Number get(const Index& index) const {
    if (is_packed(dtype)) {
      const auto half = std::to_integer<unsigned>(byte_of(index)) >> shift_of(index) & 15U;
      return static_cast<Number>(decode(dtype, dtype == DType::i4 ? (half ^ 8U) - 8U : half));
    }
    return visit_dtype(dtype, [from = &bytes[index]](auto zero) {
      return static_cast<Number>(*reinterpret_cast<const decltype(zero)*>(from));
    });
  }
  template <class Number>
  void set(const Index& index, Number value) const {
    if (is_packed(dtype)) {
      const uint64_t bits = is_float(dtype) ? encode(dtype, value)
                                            : static_cast<uint64_t>(static_cast<int64_t>(value));
      const std::byte half = std::byte{15} << shift_of(index);
      byte_of(index) =
          (byte_of(index) & ~half) | (static_cast<std::byte>(bits << shift_of(index)) & half);
      return;
    }
    visit_dtype(dtype, [value, to = &bytes[index]](auto zero) {
      *reinterpret_cast<decltype(zero)*>(to) = static_cast<decltype(zero)>(value);
    });
  }
  std::byte& byte_of(const Index& index) const {
    return bytes[index.empty() ? index : index.with(-1, index[-1] / 2)];
  }
  static int shift_of(const Index& index) {
    return index.empty() ? 0 : static_cast<int>(index[-1] % 2 * 4);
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

std::vector<AnyTensor> any_tensors(const DLTensor* tensors, const char* const* types, size_t count);

/// The shape of an element-wise result, which a 4-bit tensor's own does not quite give.
Shape value_shape_of(const AnyTensor& x, const AnyTensor& y);

/// A fused clamp, which keeps a NaN.
template <class Number>
Number clamped(Number y, const auto& attrs) {
  if (y < attrs.min) return static_cast<Number>(attrs.min);
  return y > attrs.max ? static_cast<Number>(attrs.max) : y;
}

/// Runs the kernel that NAIVE_KERNEL has registered for an operator.
void run_naive(const std::string& op, const opfuzz_call& call);

struct Declaration {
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
      const auto inputs = any_tensors(call.inputs, call.types, call.num_inputs);
      const auto outputs =
          any_tensors(call.outputs, call.types + call.num_inputs, call.num_outputs);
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

/// Registers `naive.op` on any strides, for the types of `test::targets_of`. The further arguments
/// are those of a Declaration. Follow it with a lambda's parameters (inputs, outputs, optionally
/// the attributes) and body.
#define NAIVE_KERNEL(op, ...) \
  OPFUZZ_AT_START ::naive::Registrar<::opfuzz::Attrs<#op>>{#op, {__VA_ARGS__}} << []
