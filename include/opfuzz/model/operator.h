#pragma once

#include <opfuzz/model/formula.h>
#include <opfuzz/model/signature.h>

namespace opfuzz {

class Binding;
class Inspection;

/// Where an input's interesting values lie. Generators keep mostly, but not only, inside it.
struct ValueHint {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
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
  /// True for single IEEE operations. Movement is bit-exact anyway.
  bool checks_zero_sign = false;
  /// Elsewhere NaNs are quiet, since libraries' maximum and pow treat the two kinds differently.
  bool takes_signalling_nans = false;
  /// For a plain reference function: the atol and rtol that hold unless a profile gives others.
  std::optional<Tolerance> tolerance;
  std::vector<ValueHint> hints;  ///< For each input of the signature.

  /// Adds the steps and the outputs to a formula that was reset for a call.
  std::function<void(Formula&)> record;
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

  Operator(std::string_view operator_name, std::string_view signature_text)
      : name(operator_name), signature(signature_text), hints(signature.inputs.size()) {}

  /// Throws InvalidCase if the formula is not defined for the call. Values may still be missing.
  /// The call and the numerics must outlive the formula's use.
  void build(Formula& formula, const Call& call, DType result_dtype,
             const Numerics& numerics = Numerics::ieee()) const;
  /// For a call whose outputs are set.
  void build(Formula& formula, const Call& call, const Numerics& numerics = Numerics::ieee()) const;
  /// Whether the call's outputs have the shapes that a kernel with these conventions gives.
  bool gives_shapes_of(const Call& call, const Numerics& numerics) const;
};

/// `define` runs when the operator is first asked for, so start-up stays quick and its errors can
/// be caught. Operators are never removed. Returns true, for use in an initialiser.
bool register_operator(std::string_view name, Operator (*define)());
std::vector<std::string> operator_names();
/// Ignores letter case. Throws an Error that suggests the nearest name.
const Operator& find_operator(std::string_view name);

}  // namespace opfuzz
