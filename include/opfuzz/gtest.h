#pragma once

// Registers kernels. One source that uses this becomes ctest tests, a libFuzzer target and a
// plugin: see opfuzz_add_tests in docs/writing-tests.md.

#include <opfuzz/call.h>

#include <tuple>
#include <vector>

namespace opfuzz {
namespace detail {

struct KernelEntry {
  const char* suite;
  std::string_view op;
  const char* file;
  int line;
  DType dtype;
  DType result_dtype;
  /// Does nothing, and returns false, if the call has other types.
  bool (*run)(const opfuzz_call&);
};

/// Each driver defines this.
void register_kernel(const KernelEntry& entry);
/// With a null suite, the text goes at the top of the manifest.
bool declare(const char* suite, const char* op, std::string_view toml);
const opfuzz_call& current_call();

struct InstanceState {
  virtual ~InstanceState() = default;
};

template <DType Type>
using ElementOf =
    std::tuple_element_t<static_cast<size_t>(Type),
                         std::tuple<f64, f32, f16, bf16, f8e4m3, f8e5m2, i64, i32, i8, u8, bool>>;

/// The types of a list such as "f16, bf16, f32 - f16".
struct TypePairs {
  std::array<std::array<DType, 2>, kDTypes.size() * kDTypes.size()> pairs{};
  size_t count = 0;

  constexpr explicit TypePairs(std::string_view list) {
    const auto known_type = [](std::string_view name) { return find_dtype(trimmed(name)).value(); };
    for (size_t comma = 0; comma != std::string_view::npos; list = list.substr(comma + 1)) {
      comma = list.find(',');
      const std::string_view label = list.substr(0, comma);
      const size_t dash = label.find('-');
      pairs[count++] = {known_type(label.substr(0, dash)), known_type(label.substr(dash + 1))};
    }
  }
};

template <class Attributes, DType Type, DType Result, size_t Slot>
auto argument(const opfuzz_call& call) {
  constexpr OperandText kText = Attributes::kSignature.operands[Slot];
  constexpr size_t kInputs = Attributes::kSignature.inputs;
  using Element = ElementOf<kText.dtype(Type, Result)>;
  using T = std::conditional_t<(Slot < kInputs), const Element, Element>;
  const auto tensors = Slot < kInputs
                           ? std::span(call.inputs, call.num_inputs).subspan(Slot)
                           : std::span(call.outputs, call.num_outputs).subspan(Slot - kInputs);
  if constexpr (kText.variadic) {
    std::vector<Tensor<T>> all;
    for (const DLTensor& tensor : tensors) all.push_back(tensor_from<T>(tensor));
    return all;
  } else {
    return tensor_from<T>(tensors[0]);
  }
}

template <class Kernel, class Attributes, DType Type, DType Result>
bool run_kernel(const opfuzz_call& call) {
  static constexpr SignatureText kSignature = Attributes::kSignature;
  for (size_t slot = 0; slot <= kSignature.inputs; ++slot) {
    const DLTensor& tensor = slot < kSignature.inputs ? call.inputs[slot] : call.outputs[0];
    if (tensor.ndim >= 0 &&
        dtype_from(tensor.dtype) != kSignature.operands[slot].dtype(Type, Result))
      return false;
  }
  [&]<size_t... Slot>(std::index_sequence<Slot...>) {
    if constexpr (std::is_invocable_v<Kernel,
                                      decltype(argument<Attributes, Type, Result, Slot>(call))...,
                                      Attributes>) {
      Kernel{}(argument<Attributes, Type, Result, Slot>(call)...,
               attributes_from<Attributes>(call));
    } else {
      Kernel{}(argument<Attributes, Type, Result, Slot>(call)...);
    }
  }(std::make_index_sequence<kSignature.count>());
  return true;
}

template <class Attributes, OperatorName Types>
struct Registrar {
  const char* suite;
  const char* file;
  int line;

  template <class Kernel>
  bool operator<<(Kernel /*kernel*/) const {
    static constexpr TypePairs kTypes(std::string_view(Types.letters.data()));
    [&]<size_t... I>(std::index_sequence<I...>) {
      (register_kernel({suite, Attributes::kOperator, file, line, kTypes.pairs[I][0],
                        kTypes.pairs[I][1],
                        run_kernel<Kernel, Attributes, kTypes.pairs[I][0], kTypes.pairs[I][1]>}),
       ...);
    }(std::make_index_sequence<kTypes.count>());
    return true;
  }
};

}  // namespace detail

/// Inside a kernel: the object that lives as long as the kernel's instance, across its calls.
template <class T>
T& state() {
  struct Holder : detail::InstanceState {
    T value{};
  };
  void*& slot = *detail::current_call().state;
  if (slot == nullptr) slot = static_cast<detail::InstanceState*>(new Holder);
  return dynamic_cast<Holder&>(*static_cast<detail::InstanceState*>(slot)).value;
}

/// Inside a kernel: gives the case up, which is counted and is never a pass.
[[noreturn]] inline void decline(const std::string& reason) { throw Declined(reason); }

/// Inside a kernel: the shape that it worked out for an output.
inline void report_shape(const Shape& shape, size_t output = 0) {
  report_shape(detail::current_call(), shape, output);
}

/// A tensor's memory as your own type of the same size: `data<__fp16>(x)`.
template <class U, class T>
auto* data(const Tensor<T>& tensor) {
  return tensor.template data<U>();
}

}  // namespace opfuzz

#define OPFUZZ_JOIN_NOW(a, b) a##b
#define OPFUZZ_JOIN(a, b) OPFUZZ_JOIN_NOW(a, b)
#define OPFUZZ_AT_START \
  [[maybe_unused]] static const bool OPFUZZ_JOIN(opfuzz_at_start_, __COUNTER__) =

/// Registers the kernel `suite.op` for these types. Follow it with the parameters and the body of
/// a lambda, and a semicolon: a Tensor for each input and output, and optionally the attributes.
#define OPFUZZ_TEST(suite, op, ...)                                                \
  OPFUZZ_AT_START ::opfuzz::detail::Registrar<::opfuzz::Attrs<#op>, #__VA_ARGS__>{ \
      #suite, __FILE__, __LINE__}                                                  \
      << []

/// Declares a kernel's layouts, limits and numerics, in the manifest's TOML.
#define OPFUZZ_DECLARE(suite, op, toml) OPFUZZ_AT_START ::opfuzz::detail::declare(#suite, #op, toml)

/// Declares what holds for every kernel of the program: `profile` and `numerics`.
#define OPFUZZ_DECLARE_ALL(toml) OPFUZZ_AT_START ::opfuzz::detail::declare(nullptr, nullptr, toml)
