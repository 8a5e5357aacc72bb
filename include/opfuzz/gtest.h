#pragma once

// Registers kernels. One source that uses this becomes ctest tests, a libFuzzer target and a
// plugin: see opfuzz_add_tests in docs/writing-tests.md.

#include <opfuzz/call.h>
#include <opfuzz/core/encoding.h>

#include <tuple>
#include <vector>

namespace opfuzz {

/// The step in which a kernel goes along a dimension of the signature.
struct Tile {
  std::string dimension;
  int64_t size;
};

/// One row of the table that OPFUZZ_TEST_TABLE takes.
template <class Function>
struct TableKernel {
  std::string name;
  Function function;
  std::vector<Tile> tiles{};
  /// Where it returns false, the kernel is skipped.
  bool (*is_supported)() = nullptr;
  /// Further keys, beside those that OPFUZZ_DECLARE gives the whole table.
  std::string declaration = "";  // With braces, g++ 12 crashes on a vector of rows.

  /// 1 for a dimension that has none.
  int64_t tile(std::string_view dimension) const {
    for (const Tile& each : tiles) {
      if (each.dimension == dimension) return each.size;
    }
    return 1;
  }
};

namespace detail {

/// The names of a kernel's primary, weights' and result types.
using TypeNames = std::array<std::string_view, 3>;

struct KernelEntry {
  const char* suite;
  std::string_view op;
  const char* file;
  int line;
  TypeNames types;
  /// Does nothing, and returns false, if the call has other types.
  bool (*run)(const opfuzz_call&, const void* row);
  const void* row = nullptr;  ///< Of a table.
};

/// Each driver defines this.
void register_kernel(const KernelEntry& entry);
/// With a null suite, the text goes at the top of the manifest.
bool declare(const char* suite, const char* op, std::string_view toml);
/// Declares one row of a table, and returns a suite's name for it.
const char* declare_row(const char* suite, std::string_view op, const std::string& name,
                        const std::vector<Tile>& tiles, const std::string& toml);
void declare_input_type(const char* suite, std::string_view op, std::string_view input,
                        std::string_view type);

const opfuzz_call& current_call();

struct InstanceState {
  virtual ~InstanceState() = default;
};

template <DType Type>
using ElementOf =
    std::tuple_element_t<static_cast<size_t>(is_packed(Type) ? DType::u8 : Type),
                         std::tuple<f64, f32, f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz,
                                    f4e2m1, i64, i32, i8, u8, i8, u8, bool>>;

/// A list such as "f16, f32 - f16, u8 - i8 - u8, scale: bf16". The last entry gives one input a
/// type of its own.
struct TypeList {
  std::array<TypeNames, kDTypes.size() * kDTypes.size()> labels{};
  size_t count = 0;
  std::array<std::string_view, SignatureText::kMaxOperands> own_types{};  ///< By slot.

  constexpr TypeList(std::string_view list, const SignatureText& signature, bool is_backward) {
    for (size_t comma = 0; comma != std::string_view::npos; list = list.substr(comma + 1)) {
      comma = list.find(',');
      const std::string_view label = list.substr(0, comma);
      if (const size_t colon = label.find(':'); colon != std::string_view::npos) {
        size_t slot = 0;
        while (signature.operands[slot].name != trimmed(label.substr(0, colon))) {
          if (++slot == signature.inputs) throw Error("the operator has no such input");
        }
        own_types[slot] = checked(label.substr(colon + 1));
        for (size_t output = signature.inputs; output < signature.count; ++output) {
          const std::string_view name = signature.operands[output].name;
          if (is_backward && name.substr(kGradientPrefix.size()) == signature.operands[slot].name)
            own_types[output] = own_types[slot];
        }
        continue;
      }
      const size_t first = label.find('-');
      const size_t last = label.rfind('-');
      labels[count++] = {checked(label.substr(0, first)),
                         checked(first == last ? label.substr(0, first)
                                               : label.substr(first + 1, last - first - 1)),
                         checked(label.substr(last + 1))};
    }
  }

  constexpr std::string_view name(const SignatureText& signature, size_t label, size_t slot) const {
    const OperandText& operand = signature.operands[slot];
    if (!own_types[slot].empty()) return own_types[slot];
    if (operand.role == TypeRole::statistic) return labels[label][0] == "f64" ? "f64" : "f32";
    return operand.fixed_type ? name_of(*operand.fixed_type)
                              : labels[label][static_cast<size_t>(operand.role)];
  }

  /// A name that is not built in can only be a user's block type, which comes as any other does.
  static constexpr DType type_named(std::string_view name) {
    return find_dtype(name).value_or(DType::q4_0);
  }

  static constexpr std::string_view checked(std::string_view name) {
    name = trimmed(name);
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos)
      throw Error("a type's name is lower-case letters, digits and underscores");
    return name;
  }
};

template <class Attributes, OperatorName Types>
inline constexpr TypeList kTypeList(
    Types.text(), Attributes::kSignature, requires { Attributes::kBackward; });

template <class Attributes, class Element, size_t Slot>
auto argument(const opfuzz_call& call) {
  constexpr size_t kInputs = Attributes::kSignature.inputs;
  using T = std::conditional_t<(Slot < kInputs), const Element, Element>;
  const auto given = Slot < kInputs ? std::span(call.inputs, call.num_inputs)
                                    : std::span(call.outputs, call.num_outputs);
  const auto [first, count] = Attributes::kSignature.positions_of(Slot, given.size());
  const auto tensors = given.subspan(first, count);
  if constexpr (Attributes::kSignature.operands[Slot].variadic) {
    std::vector<Tensor<T>> all;
    for (const DLTensor& tensor : tensors) all.push_back(tensor_from<T>(tensor));
    return all;
  } else {
    return tensor_from<T>(tensors[0]);
  }
}

inline bool has_type(const opfuzz_call& call, size_t slot, std::string_view name, DType dtype) {
  const DLTensor& tensor = slot < call.num_inputs ? call.inputs[slot] : call.outputs[0];
  return tensor.ndim < 0 ||
         (is_packed(dtype) ? call.types[slot] == name : dtype_from(tensor.dtype) == dtype);
}

/// `Row` is void, unless the kernel is one of a table.
template <class Kernel, class Row, class Attributes, OperatorName Types, size_t Label>
bool run_kernel(const opfuzz_call& call, [[maybe_unused]] const void* row) {
  static constexpr SignatureText kSignature = Attributes::kSignature;
  static constexpr auto kSlots = [] {
    std::array<std::pair<std::string_view, DType>, kSignature.count> slots;
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      slots[slot].first = kTypeList<Attributes, Types>.name(kSignature, Label, slot);
      slots[slot].second = TypeList::type_named(slots[slot].first);
    }
    return slots;
  }();
  for (size_t slot = 0; slot <= kSignature.inputs; ++slot) {
    if (!has_type(call, slot < kSignature.inputs ? slot : call.num_inputs, kSlots[slot].first,
                  kSlots[slot].second))
      return false;
  }
  const auto run = [&]<class... Arguments>(Arguments&&... arguments) {
    if constexpr (std::is_invocable_v<Kernel, Arguments..., Attributes>) {
      Kernel{}(std::forward<Arguments>(arguments)..., attributes_from<Attributes>(call));
    } else {
      Kernel{}(std::forward<Arguments>(arguments)...);
    }
  };
  [&]<size_t... Slot>(std::index_sequence<Slot...>) {
    if constexpr (std::is_void_v<Row>) {
      run(argument<Attributes, ElementOf<kSlots[Slot].second>, Slot>(call)...);
    } else {
      const Row& kernel = *static_cast<const Row*>(row);
      if (kernel.is_supported != nullptr && !kernel.is_supported())
        skip("its table says that this machine cannot run it");
      run(kernel, argument<Attributes, ElementOf<kSlots[Slot].second>, Slot>(call)...);
    }
  }(std::make_index_sequence<kSignature.count>());
  return true;
}

template <class Attributes, OperatorName Types, class Row = void>
struct Registrar {
  const char* suite;
  const char* file;
  int line;
  const Row* rows = nullptr;
  size_t row_count = 0;

  template <class Kernel>
  bool operator<<(Kernel /*kernel*/) const {
    if constexpr (std::is_void_v<Row>) {
      add<Kernel>(suite, nullptr);
    } else {
      for (const Row& row : std::span(rows, row_count))
        add<Kernel>(declare_row(suite, Attributes::kOperator, row.name, row.tiles, row.declaration),
                    &row);
    }
    return true;
  }

  // Copies, so that the whole list need not be in the program.
  template <size_t Label>
  static constexpr TypeNames kLabel = kTypeList<Attributes, Types>.labels[Label];
  static constexpr auto kOwnTypes = kTypeList<Attributes, Types>.own_types;

  template <class Kernel>
  void add(const char* its_suite, const Row* row) const {
    [&]<size_t... Label>(std::index_sequence<Label...>) {
      (register_kernel({its_suite, Attributes::kOperator, file, line, kLabel<Label>,
                        run_kernel<Kernel, Row, Attributes, Types, Label>, row}),
       ...);
    }(std::make_index_sequence<kTypeList<Attributes, Types>.count>());

    for (size_t slot = 0; slot < Attributes::kSignature.inputs; ++slot) {
      if (!kOwnTypes[slot].empty())
        declare_input_type(its_suite, Attributes::kOperator,
                           Attributes::kSignature.operands[slot].name, kOwnTypes[slot]);
    }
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

/// Inside a kernel: poisoned memory that ends at a guard page, as for packed weights. It lasts as
/// long as the kernel's instance, and a write beside it is a finding.
template <class T = std::byte>
T* guarded(size_t count, size_t alignment = alignof(T)) {
  return guarded<T>(detail::current_call(), count, alignment);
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

/// Registers `suite_name.op` for each TableKernel of an array or a vector, which must be a static
/// object defined above it. The lambda gets the row before its tensors.
#define OPFUZZ_TEST_TABLE(suite, op, table, ...)                                          \
  OPFUZZ_AT_START ::opfuzz::detail::Registrar<::opfuzz::Attrs<#op>, #__VA_ARGS__,         \
                                              std::remove_cvref_t<decltype((table)[0])>>{ \
      #suite, __FILE__, __LINE__, std::data(table), std::size(table)}                     \
      << []

/// Defines a block type, from the fields of an `opfuzz_encoding`.
#define OPFUZZ_ENCODING(...) OPFUZZ_AT_START ::opfuzz::define_encoding({__VA_ARGS__})

/// Declares a kernel's layouts, limits and numerics, in the manifest's TOML.
#define OPFUZZ_DECLARE(suite, op, toml) OPFUZZ_AT_START ::opfuzz::detail::declare(#suite, #op, toml)

/// Declares what holds for every kernel of the program: `profile` and `numerics`.
#define OPFUZZ_DECLARE_ALL(toml) OPFUZZ_AT_START ::opfuzz::detail::declare(nullptr, nullptr, toml)
