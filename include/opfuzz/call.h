#pragma once

// Typed views of an opfuzz_call, for plugins that are written in C++.

#include <opfuzz/core/tensor.h>
#include <opfuzz/model/interface.h>
#include <opfuzz/operators/interfaces.h>
#include <opfuzz/plugin.h>

namespace opfuzz {

constexpr DType dtype_from(DLDataType type) {
  for (const DTypeInfo& known : kDTypes) {
    if (known.dlpack_code == type.code && known.bits == type.bits)
      return static_cast<DType>(&known - kDTypes.data());
  }
  throw Error("a tensor has a type that opfuzz does not know");
}

/// An absent input gives a tensor that is not `present()`.
template <class T>
Tensor<T> tensor_from(const DLTensor& tensor) {
  if (tensor.ndim < 0) return {};
  const auto rank = static_cast<size_t>(tensor.ndim);
  return {reinterpret_cast<T*>(static_cast<std::byte*>(tensor.data) + tensor.byte_offset),
          Shape(std::span(tensor.shape, rank)), Strides(std::span(tensor.strides, rank))};
}

/// `attributes_from<Attrs<"pad">>(call).pads`
template <class Attributes>
Attributes attributes_from(const opfuzz_call& call) {
  Attributes attrs;
  const opfuzz_attribute* next = call.attributes;
  attrs.read([&]<class Type>(Type& member) {
    member = detail::attribute_as<Type>({next->ints, next->num_ints}, next->real, next->text);
    ++next;
  });
  return attrs;
}

/// Thrown by a kernel that does not take a case. That is counted, and is neither a pass nor a
/// finding.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown by a kernel that this machine cannot run, whatever the call.
struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Inside a kernel: says that this machine cannot run it, as when it lacks an instruction set.
[[noreturn]] inline void skip(const std::string& reason) { throw Skipped(reason); }

/// Runs a kernel, and turns what it throws into a status and a message.
template <class Kernel>
opfuzz_status status_of(const opfuzz_call& call, const Kernel& kernel) {
  try {
    kernel();
    return OPFUZZ_OK;
  } catch (const std::exception& error) {
    call.message[std::string_view(error.what()).copy(call.message, call.message_size - 1)] = '\0';
    if (dynamic_cast<const Skipped*>(&error) != nullptr) return OPFUZZ_SKIPPED;
    return dynamic_cast<const Declined*>(&error) != nullptr ? OPFUZZ_UNSUPPORTED : OPFUZZ_ERROR;
  }
}

/// Memory for `count` elements that ends at a guard page, and lasts as long as the kernel's
/// instance.
template <class T>
T* guarded(const opfuzz_call& call, size_t count, size_t alignment = alignof(T)) {
  void* memory = call.allocate(&call, count * sizeof(T), alignment);
  if (memory == nullptr) throw Declined("there is no more guarded memory");
  return static_cast<T*>(memory);
}

/// Tells opfuzz which shape the kernel worked out for an output. A wrong one is a finding.
inline void report_shape(const opfuzz_call& call, const Shape& shape, size_t output = 0) {
  opfuzz_shape& inferred = call.inferred_shapes[output];
  inferred.ndim = shape.rank();
  for (int axis = 0; axis < shape.rank() && axis < OPFUZZ_MAX_RANK; ++axis)
    inferred.extents[axis] = shape[axis];
}

}  // namespace opfuzz
