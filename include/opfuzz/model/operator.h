#pragma once

#include <opfuzz/core/value.h>
#include <opfuzz/model/signature.h>

namespace opfuzz {

class Binding;
class Inspection;

/// What an input of a quantized operator is. Each part has hostile values of its own.
enum class Part : uint8_t { none, levels, scale, zero_point };

/// Where an input's interesting values lie. Generators keep mostly, but not only, inside it.
struct ValueHint {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  Part part = Part::none;
};

struct Tolerance {
  double atol = 0;
  double rtol = 0;
};

/// What an operator means: its signature, and the formula that is its reference.
struct Operator {
  std::string name;
  Signature signature;
  std::string summary;
  DTypeSet types = kFloats;
  /// If not empty, a kernel must name its result types, from among these.
  DTypeSet result_types;
  /// What the inputs marked `: weights` may have, if not the primary type.
  DTypeSet weight_types;
  /// For a formula that follows `numerics.requantize`: the positions of the scales whose product,
  /// over the result's scale, gives each of its multipliers.
  std::vector<std::vector<size_t>> multipliers;
  size_t result_scale = 0;
  /// Kernels look the results up in a table, and so take any multiplier unless they say otherwise.
  bool is_tabulated = false;
  /// Whether its formula follows `numerics.activations`.
  bool quantizes_activations = false;
  /// True for single IEEE operations. Movement is bit-exact anyway.
  bool checks_zero_sign = false;
  /// Elsewhere NaNs are quiet, since libraries' maximum and pow treat the two kinds differently.
  bool takes_signalling_nans = false;
  /// For a plain reference function: the atol and rtol that hold unless a profile gives others.
  std::optional<Tolerance> tolerance;
  std::vector<ValueHint> hints;  ///< For each input of the signature.

  /// Adds the steps and the outputs to a formula that was reset for a call.
  std::function<void(Formula&)> record;
  /// The same steps on any values, with the call's attributes. Unset if there is no formula.
  std::function<std::vector<Value>(std::span<const Value>, const Call&)> steps;
  /// For a formula whose outputs are checked: judges one item of the batch by its properties.
  std::function<void(Inspection&)> inspect;
  /// Optional: relates generated extents in ways that the signature cannot say.
  std::function<void(Choices&, Binding&)> adjust_shapes;
  /// Optional: has the last word on generated values, to meet a precondition or to poison.
  std::function<void(Choices&, Call&)> adjust_values;
  /// Optional: stands in for `adjust_values` where accuracy is measured, and leaves the values
  /// as random as it can. An operator with a check has no such cases without it.
  std::function<void(Call&)> adjust_plain_values;
  /// The names that its formula asks `Numerics::follows` about.
  std::vector<std::string> conventions;
  /// Makes `OP_backward`. Unset it if the results are constant
  /// almost everywhere.
  Operator (*differentiate)(const Operator& forward) = nullptr;
  /// Adding a constant to every input adds it to every result, as with a maximum. However ties are
  /// shared out, the gradients then add up to the incoming ones, which is checked.
  bool follows_shift = false;
  /// Of `OP_backward`: OP, and what gives a call's saved outputs their values.
  const Operator* forward = nullptr;
  std::function<void(Call&, const Numerics&)> derive;

  Operator(std::string_view operator_name, std::string_view signature_text)
      : name(operator_name), signature(signature_text), hints(signature.inputs.size()) {}

  /// Whether `OP_backward` exists.
  bool has_gradient() const;
  bool requantizes() const { return !multipliers.empty(); }

  const ValueHint& hint_for(size_t input) const { return hints[signature.input_index(input)]; }

  /// Throws InvalidCase if the formula is not defined for the call. Values may still be missing.
  /// The call and the numerics must outlive the formula's use.
  void build(Formula& formula, const Call& call, DType result_dtype,
             const Numerics& numerics = Numerics::ieee()) const;
  /// For a call whose outputs are set.
  void build(Formula& formula, const Call& call, const Numerics& numerics = Numerics::ieee()) const;
  /// Adds this operator's steps to the formula that `inputs` belong to, as one node of a larger
  /// computation whose tensors have the type `dtype`. The results are not yet stored in it. Throws
  /// InvalidCase if the shapes or the attributes do not fit the signature.
  std::vector<Value> apply(std::span<const Value> inputs, std::vector<Attribute> attributes,
                           DType dtype) const;
  /// Whether the call's outputs have the shapes that a kernel with these conventions gives.
  bool gives_shapes_of(const Call& call, const Numerics& numerics) const;
};

/// `define` runs when the operator is first asked for, so start-up stays quick and its errors can
/// be caught. It is never removed. One that is not built in hides one that is, so that a new
/// release breaks no program. Returns true, for use in an initialiser.
bool register_operator(std::string_view name, Operator (*define)(), bool is_built_in = false);

/// An operator that is made at run time. It can be found while this object lives, unless a later
/// one of the same name hides it. Whatever has found it must not outlive it.
class OwnedOperator {
 public:
  /// `define` must set `record`. Throws an Error if a user's `register_operator` has taken the
  /// name.
  OwnedOperator(std::string_view name, std::string_view signature,
                const std::function<void(Operator&)>& define);
  OwnedOperator(const OwnedOperator&) = delete;
  OwnedOperator& operator=(const OwnedOperator&) = delete;
  ~OwnedOperator();

 private:
  Operator op_;
};

/// Whether `register_operator` has taken the name.
bool is_permanent_operator(std::string_view name);
/// Without the gradients.
std::vector<std::string> operator_names();
/// `OP_backward` for each operator that has one.
std::vector<std::string> gradient_names();
/// Whether `find_operator` knows the name.
bool is_operator(std::string_view name);
/// Finds it even where a user's operator hides it.
const Operator& built_in_operator(std::string_view name);
/// Ignores letter case. Throws an Error that suggests the nearest name.
const Operator& find_operator(std::string_view name);

}  // namespace opfuzz
