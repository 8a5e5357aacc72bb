#pragma once

// The part of an operator that is known at compile time: its operands' types and its attributes'
// names. Formulas and C++ kernels both take their parameters from it.

#include <opfuzz/core/dtype.h>
#include <opfuzz/core/shape.h>
#include <opfuzz/core/text.h>

namespace opfuzz {

/// Which of a kernel's types an operand has, in the order of a label such as "u8-i8-u8".
enum class TypeRole : uint8_t {
  primary,
  weights,  ///< Inputs marked `: weights`.
  result,   ///< Outputs, and inputs marked `: to`.
};

/// One operand of a signature, as in `bias[m]?`, `parts[n']+` or `indices[picks...]: i64`.
struct OperandText {
  std::string_view name;
  std::string_view pattern;
  bool has_pattern = false;
  bool optional = false;
  bool variadic = false;
  TypeRole role = TypeRole::primary;
  std::optional<DType> fixed_type;

  constexpr DType dtype(DType primary, DType weights, DType result) const {
    return fixed_type.value_or(std::array{primary, weights, result}[static_cast<size_t>(role)]);
  }
};

/// A signature such as `a[m, k], b[k, n] -> y[m, n]`, split into operands.
struct SignatureText {
  static constexpr size_t kMaxOperands = 32;
  std::array<OperandText, kMaxOperands> operands{};  ///< Inputs, then outputs.
  size_t inputs = 0;
  size_t count = 0;

  constexpr explicit SignatureText(std::string_view text) {
    const size_t arrow = text.find("->");
    if (arrow == std::string_view::npos) throw Error("a signature needs '->' before its outputs");
    add_operands(text.substr(0, arrow), false);
    inputs = count;
    add_operands(text.substr(arrow + 2), true);
  }

 private:
  constexpr void add_operands(std::string_view list, bool are_outputs) {
    while (!trimmed(list).empty()) {
      const size_t stop = list.find_first_of(",[");
      const bool bracket = stop != std::string_view::npos && list[stop] == '[';
      const size_t comma = bracket ? list.find(',', list.find(']')) : stop;
      if (count == kMaxOperands) throw Error("a signature has more than 32 operands");
      operands.at(count++) = parse_operand(trimmed(list.substr(0, comma)), are_outputs);
      list = comma == std::string_view::npos ? "" : list.substr(comma + 1);
    }
  }

  static constexpr OperandText parse_operand(std::string_view text, bool is_output) {
    OperandText operand;
    if (is_output) operand.role = TypeRole::result;
    if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
      const std::string_view type = trimmed(text.substr(colon + 1));
      operand.fixed_type = find_dtype(type);
      operand.role = type == "to" ? TypeRole::result
                                  : (type == "weights" ? TypeRole::weights : TypeRole::primary);
      if (!operand.fixed_type && operand.role == TypeRole::primary)
        throw Error("a signature names an unknown type");
      text = trimmed(text.substr(0, colon));
    }
    operand.optional = text.ends_with('?');
    operand.variadic = text.ends_with('+');
    operand.name = text.substr(0, text.find_first_of("[?+"));
    if (const size_t open = text.find('['); open != std::string_view::npos) {
      operand.has_pattern = true;
      operand.pattern = text.substr(open + 1, text.find(']') - open - 1);
    }
    return operand;
  }
};

/// The types of attributes.
using Flag = bool;
using Int = int64_t;
using Ints = Dims;
using Real = double;
using Text = std::string_view;

template <size_t Size>
struct OperatorName {
  std::array<char, Size> letters{};
  constexpr OperatorName(const char (&text)[Size]) {
    for (size_t i = 0; i < Size; ++i) letters[i] = text[i];
  }
};

/// Specialised for each operator. Its members are the operator's attributes.
template <OperatorName Name>
struct Attrs;

namespace detail {

template <class Type>
Type attribute_as(std::span<const int64_t> ints, double real, std::string_view text) {
  if constexpr (std::is_same_v<Type, Ints>) {
    return ints;
  } else if constexpr (std::is_same_v<Type, Real>) {
    return real;
  } else if constexpr (std::is_same_v<Type, Text>) {
    return text;
  } else {
    return static_cast<Type>(ints.empty() ? 0 : ints[0]);
  }
}

}  // namespace detail
}  // namespace opfuzz

// Applies `action` to each parenthesised tuple, for up to 16 of them.
#define OPFUZZ_EACH(action, ...) __VA_OPT__(OPFUZZ_RESCAN(OPFUZZ_EACH_STEP(action, __VA_ARGS__)))
#define OPFUZZ_EACH_STEP(action, first, ...) \
  action first __VA_OPT__(OPFUZZ_EACH_AGAIN OPFUZZ_PARENS(action, __VA_ARGS__))
#define OPFUZZ_EACH_AGAIN() OPFUZZ_EACH_STEP
#define OPFUZZ_PARENS ()
#define OPFUZZ_RESCAN(...) \
  OPFUZZ_RESCAN4(OPFUZZ_RESCAN4(OPFUZZ_RESCAN4(OPFUZZ_RESCAN4(__VA_ARGS__))))
#define OPFUZZ_RESCAN4(...) OPFUZZ_SAME(OPFUZZ_SAME(OPFUZZ_SAME(__VA_ARGS__)))
#define OPFUZZ_SAME(...) __VA_ARGS__

#define OPFUZZ_ATTRIBUTE_MEMBER(type, name, ...) type name{};
#define OPFUZZ_ATTRIBUTE_READ(type, name, ...) reader(name);

/// Declares `opfuzz::Attrs<"name">`. Use it outside any namespace.
#define OPFUZZ_INTERFACE(name, signature, ...)            \
  template <>                                             \
  struct opfuzz::Attrs<#name> {                           \
    static constexpr std::string_view kOperator = #name;  \
    static constexpr std::string_view kText = signature;  \
    static constexpr SignatureText kSignature{signature}; \
    OPFUZZ_EACH(OPFUZZ_ATTRIBUTE_MEMBER, __VA_ARGS__)     \
    template <class Reader>                               \
    void read([[maybe_unused]] const Reader& reader) {    \
      OPFUZZ_EACH(OPFUZZ_ATTRIBUTE_READ, __VA_ARGS__)     \
    }                                                     \
  }
