#pragma once

// Everything needed to define an operator, built in or your own. See docs/custom-operators.md.

#include <opfuzz/core/tensor.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>
#include <opfuzz/generators/attributes.h>
#include <opfuzz/model/binding.h>
#include <opfuzz/model/operator.h>

#include <tuple>

namespace opfuzz {

namespace detail {

template <class Attributes>
inline constexpr bool kIsBuiltIn = false;
template <OperatorName Name>
inline constexpr bool kIsBuiltIn<BuiltInAttrs<Name>> = true;

template <class Attributes>
struct Definer;

}  // namespace detail

/// A call's attributes, by name and with their types. Bounds that it leaves out are open.
template <class Attributes>
Attributes attributes_of(const Call& call) {
  Attributes attrs;
  size_t next = 0;
  attrs.read([&]<class Type>(Type& member) {
    if (next < call.attributes.size()) {
      const Attribute& given = call.attributes[next];
      member = detail::attribute_as<Type>({given.ints.data(), given.ints.size()}, given.real,
                                          given.text);
    } else if constexpr (std::is_same_v<Type, Real>) {
      const Operator& op = (detail::kIsBuiltIn<Attributes> ? built_in_operator
                                                           : find_operator)(Attributes::kOperator);
      member = open_bound(op.signature.attributes[next].kind, DType::f64).real;
    }
    ++next;
  });
  return attrs;
}

/// An output of this shape that `op.check` judges. If one output of a call is checked, all are.
Value checked(const Value& input, const Shape& shape);

/// `OP_backward`, by reverse mode over OP's formula. Throws an Error if OP has no gradient.
Operator backward_of(const Operator& forward);

/// Makes a value the formula's next output.
void add_output(Formula& formula, const Value& result);

/// The untyped part of an operator's definition.
class OperatorDraft : public Operator {
 public:
  using Operator::Operator;

  /// To set a pack's `min_rank`, or the `min` and `max` of an extent.
  Dimension& dimension(std::string_view dimension_name);
  ValueHint& hint(std::string_view input_name);
  void add_attribute(const char* attribute_name, AttributeSpec spec);
  /// Judges results that are not unique by their properties: see oracles/inspection.h. Where the
  /// signature does not give the outputs' shapes, a formula must return them as `checked` values.
  void check(std::function<void(Inspection&)> function);
  /// What depends on the whole block, whatever the order of its lines. OPFUZZ_OPERATOR calls it.
  void finish();

 protected:
  using Reference = std::function<void(const Call&, std::span<const Tensor<double>>)>;
  void use_reference(Tolerance within, Reference reference);
};

/// The `op` of an OPFUZZ_OPERATOR block.
template <class Attributes>
class OperatorDefinition : public OperatorDraft {
 public:
  OperatorDefinition() : OperatorDraft(Attributes::kOperator, Attributes::kText) {
    differentiate = backward_of;
  }

  /// Takes a Value for each input, a vector for a variadic one, and optionally the attributes.
  /// Returns a Value, or a list of them.
  template <class Function>
  void formula(Function function) {
    record = [function](Formula& graph) {
      run_formula(
          function, *graph.call, graph.own_inputs,
          [&](size_t position) { return Value::input(graph, position); },
          [&](const Value& output) { add_output(graph, output); });
    };
    steps = [function](std::span<const Value> inputs, const Call& call) {
      std::vector<Value> outputs;
      run_formula(
          function, call, inputs.size(), [&](size_t position) { return inputs[position]; },
          [&](const Value& output) { outputs.push_back(output); });
      return outputs;
    };
  }

  /// Instead of a formula: a function of a `Tensor<const double>` for each input, a
  /// `Tensor<double>` for each output, and optionally the attributes. The signature must give the
  /// outputs' shapes.
  template <class Function>
  void reference(Function function, Tolerance within) {
    constexpr size_t kInputs = Attributes::kSignature.inputs;
    use_reference(within, [function](const Call& call, std::span<const Tensor<double>> tensors) {
      [&]<size_t... Slot>(std::index_sequence<Slot...>) {
        const auto run = [&](const auto&... attrs) {
          function(
              Tensor<std::conditional_t<(Slot < kInputs), const double, double>>(tensors[Slot])...,
              attrs...);
        };
        if constexpr (std::is_invocable_v<
                          Function,
                          Tensor<std::conditional_t<(Slot < kInputs), const double, double>>...,
                          Attributes>) {
          run(attributes_of<Attributes>(call));
        } else {
          run();
        }
      }(std::make_index_sequence<Attributes::kSignature.count>());
    });
  }

 private:
  template <size_t Position>
  static auto input([[maybe_unused]] size_t count, const auto& value_at) {
    if constexpr (Attributes::kSignature.operands[Position].variadic) {
      std::vector<Value> values;
      for (size_t i = Position; i < count; ++i) values.push_back(value_at(i));
      return values;
    } else {
      return value_at(Position);
    }
  }

  template <class Function>
  static void run_formula(const Function& function, const Call& call, size_t count,
                          const auto& value_at, const auto& give) {
    const auto result = [&]<size_t... Position>(std::index_sequence<Position...>) {
      // Braces fix the order in which the inputs are recorded.
      const std::tuple inputs{input<Position>(count, value_at)...};
      if constexpr (std::is_invocable_v<Function, decltype(std::get<Position>(inputs))...>) {
        return function(std::get<Position>(inputs)...);
      } else {
        return function(std::get<Position>(inputs)..., attributes_of<Attributes>(call));
      }
    }(std::make_index_sequence<Attributes::kSignature.inputs>());
    if constexpr (std::is_same_v<decltype(result), const Value>) {
      give(result);
    } else {
      for (const Value& output : result) give(output);
    }
  }
};

}  // namespace opfuzz

#define OPFUZZ_ATTRIBUTE_SPEC(type, name, ...) op.add_attribute(#name, __VA_ARGS__);

#ifdef OPFUZZ_DEFINES_BUILT_INS
#define OPFUZZ_OWN_ATTRS BuiltInAttrs
#else
#define OPFUZZ_OWN_ATTRS Attrs
#endif

/// Defines an operator: its name, its signature, and `(Type, name, kind)` for each attribute. The
/// block that follows sets up `op`. Use it outside any namespace.
#define OPFUZZ_OPERATOR(name, signature, ...)                                                   \
  OPFUZZ_INTERFACE_AS(OPFUZZ_OWN_ATTRS, name, signature __VA_OPT__(, ) __VA_ARGS__);            \
  template <>                                                                                   \
  struct opfuzz::detail::Definer<opfuzz::OPFUZZ_OWN_ATTRS<#name>> {                             \
    using Attributes = OPFUZZ_OWN_ATTRS<#name>;                                                 \
    static void define(OperatorDefinition<Attributes>& op);                                     \
    static Operator make() {                                                                    \
      using namespace attribute;                                                                \
      OperatorDefinition<Attributes> op;                                                        \
      OPFUZZ_EACH(OPFUZZ_ATTRIBUTE_SPEC, __VA_ARGS__)                                           \
      define(op);                                                                               \
      op.finish();                                                                              \
      return op;                                                                                \
    }                                                                                           \
    static inline const bool kDefined = register_operator(#name, make, kIsBuiltIn<Attributes>); \
  };                                                                                            \
  inline void opfuzz::detail::Definer<opfuzz::OPFUZZ_OWN_ATTRS<#name>>::define(                 \
      OperatorDefinition<Attributes>& op)
