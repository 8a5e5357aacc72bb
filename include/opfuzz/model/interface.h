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
  /// Outputs marked `: statistic`, which a forward pass saves for its backward pass. They are f32,
  /// or f64 for a kernel on f64, and have no gradient.
  statistic,
};

inline constexpr std::array<std::string_view, 4> kRoleNames{"", "weights", "to", "statistic"};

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
    const DType statistic = primary == DType::f64 ? DType::f64 : DType::f32;
    return fixed_type.value_or(
        std::array{primary, weights, result, statistic}[static_cast<size_t>(role)]);
  }
  constexpr bool has_gradient() const {
    return fixed_type ? is_float(*fixed_type) : role != TypeRole::statistic;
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

  /// The first position of an operand among `given` inputs or outputs, and how many it takes.
  /// Variadic operands share what the others leave.
  constexpr std::pair<size_t, size_t> positions_of(size_t slot, size_t given) const {
    const size_t begin = slot < inputs ? 0 : inputs;
    const size_t end = slot < inputs ? inputs : count;
    size_t variadics = 0;
    size_t earlier = 0;
    for (size_t i = begin; i < end; ++i) {
      variadics += operands[i].variadic ? 1 : 0;
      if (i + 1 == slot) earlier = variadics;
    }
    const size_t extra = variadics == 0 ? 0 : (given - (end - begin)) / variadics;
    return {slot - begin + earlier * extra, 1 + (operands[slot].variadic ? extra : 0)};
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
      operand.role = TypeRole::primary;
      for (size_t role = 1; role < kRoleNames.size(); ++role) {
        if (type == kRoleNames[role]) operand.role = static_cast<TypeRole>(role);
      }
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

inline constexpr std::string_view kBackwardSuffix = "_backward";
inline constexpr std::string_view kGradientPrefix = "grad_";

/// The signature of `OP_backward`: OP's inputs, its outputs and their gradients, and then the
/// gradients of its inputs. The added operands have no pattern, since OP's formula shapes them.
class BackwardText {
 public:
  constexpr explicit BackwardText(std::string_view forward_text) {
    const SignatureText forward(forward_text);
    append(trimmed(forward_text.substr(0, forward_text.find("->"))));
    for (const std::string_view prefix : {std::string_view(), kGradientPrefix}) {
      for (size_t i = forward.inputs; i < forward.count; ++i) {
        const OperandText& output = forward.operands[i];
        if (prefix.empty() || output.has_gradient()) add(", ", prefix, output);
      }
    }
    std::string_view separator = " -> ";
    for (size_t i = 0; i < forward.inputs; ++i) {
      if (!forward.operands[i].has_gradient()) continue;
      add(separator, kGradientPrefix, forward.operands[i]);
      separator = ", ";
    }
  }

  constexpr std::string_view text() const { return {letters_.data(), size_}; }

 private:
  constexpr void append(std::string_view part) {
    if (size_ + part.size() > letters_.size())
      throw Error("a signature is too long for a gradient");
    for (const char letter : part) letters_[size_++] = letter;
  }
  constexpr void add(std::string_view separator, std::string_view prefix, const OperandText& like) {
    for (const std::string_view part : {separator, prefix, like.name}) append(part);
    if (like.variadic) append("+");
    if (!like.fixed_type && (like.role == TypeRole::primary || like.role == TypeRole::result))
      return;
    append(": ");
    append(like.fixed_type ? name_of(*like.fixed_type)
                           : kRoleNames[static_cast<size_t>(like.role)]);
  }

  std::array<char, 2048> letters_{};
  size_t size_ = 0;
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
  constexpr OperatorName(const char (&text)[Size]) : OperatorName(std::string_view(text)) {}
  /// The first letters of a longer name.
  constexpr explicit OperatorName(std::string_view text) {
    for (size_t i = 0; i + 1 < Size; ++i) letters[i] = text[i];
  }
  constexpr std::string_view text() const { return {letters.data(), Size - 1}; }
};

template <OperatorName Name>
struct Attrs;

/// Specialised for each built-in operator.
template <OperatorName Name>
struct BuiltInAttrs;

namespace detail {

template <OperatorName Name, bool = Name.text().ends_with(kBackwardSuffix)>
struct StandardAttrs : BuiltInAttrs<Name> {};

template <OperatorName Name>
using ForwardAttrs = Attrs<OperatorName<Name.letters.size() - kBackwardSuffix.size()>(Name.text())>;

template <OperatorName Name>
struct StandardAttrs<Name, true> : ForwardAttrs<Name> {
  static constexpr BackwardText kBackward{ForwardAttrs<Name>::kText};
  static constexpr std::string_view kOperator = Name.text();
  static constexpr std::string_view kText = kBackward.text();
  static constexpr SignatureText kSignature{kText};
};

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

/// An operator's attributes, as members. Your own operators specialise it, and so hide a built-in
/// one of the same name.
template <OperatorName Name>
struct Attrs : detail::StandardAttrs<Name> {};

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
#define OPFUZZ_INTERFACE(...) OPFUZZ_INTERFACE_AS(Attrs, __VA_ARGS__)
#define OPFUZZ_INTERFACE_AS(Template, name, signature, ...) \
  template <>                                               \
  struct opfuzz::Template<#name> {                          \
    static constexpr std::string_view kOperator = #name;    \
    static constexpr std::string_view kText = signature;    \
    static constexpr SignatureText kSignature{signature};   \
    OPFUZZ_EACH(OPFUZZ_ATTRIBUTE_MEMBER, __VA_ARGS__)       \
    template <class Reader>                                 \
    void read([[maybe_unused]] const Reader& reader) {      \
      OPFUZZ_EACH(OPFUZZ_ATTRIBUTE_READ, __VA_ARGS__)       \
    }                                                       \
  }
