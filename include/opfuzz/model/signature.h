#pragma once

#include <opfuzz/model/attribute.h>
#include <opfuzz/model/interface.h>

#include <memory>

namespace opfuzz {

/// A name that operands share: one extent, or with `...` a pack of any number of axes.
struct Dimension {
  std::string name;
  bool is_pack = false;
  bool is_own = false;  ///< Written `n'`: each repetition of a variadic input has its own extent.
  int min_rank = 0;     ///< Of a pack.
  int64_t min = 0;
  int64_t max = kMaxCaseElements;  ///< The largest extent that is generated.
};

/// One entry between an operand's brackets: a pack, or a product such as `group*c` or `2*half`.
struct Term {
  std::vector<int> dimensions;
  int64_t multiplier = 1;
  bool broadcasts = false;  ///< `~`: may be 1, and may be left out if it leads.
  bool optional = false;    ///< `?`: left out when the operand has too few axes for it.
};

struct OperandSpec {
  OperandText text;
  std::vector<Term> terms;
};

/// The dimensions that an operator's operands share, and how its attributes relate to them.
/// Validation, generation and shrinking all read it.
struct Signature {
  static constexpr size_t kMaxRepetitions = 8;

  std::string_view text;
  std::vector<OperandSpec> inputs;
  std::vector<OperandSpec> outputs;
  std::vector<Dimension> dimensions;
  std::vector<AttributeSpec> attributes;

  /// How many of `inputs` have a pattern. In a backward pass more follow, which the formula shapes:
  /// the forward pass's outputs, and then their gradients.
  size_t patterned = 0;
  size_t saved_outputs = 0;

  explicit Signature(std::string_view signature_text);
  /// That of `OP_backward`, with the same dimensions and attributes.
  Signature backward() const;

  /// How many of a call's inputs have a pattern.
  size_t own_inputs(size_t count) const {
    return patterned == inputs.size() ? count : first_position(patterned, count);
  }
  /// Whether an input is an output of the forward pass, and so follows from the other inputs.
  bool is_saved(const Call& call, size_t position) const;
  /// Whether it is the gradient of such an output.
  bool is_incoming(const Call& call, size_t position) const;
  /// Whose type and limits the input at this position has. The first variadic input stands for
  /// every later position.
  size_t input_index(size_t position) const {
    return position < last_index_ ? position : last_index_;
  }

  const OperandSpec& input(size_t position) const;
  const OperandSpec& output(size_t position) const;
  /// "x", or "parts[2]" for a variadic operand.
  std::string input_name(size_t position, size_t count) const;
  std::string output_name(size_t position) const;
  /// "input 'x'" or "output 'y'".
  std::string describe_slot(const Call& call, size_t slot) const;

  bool is_pack(const Term& term) const {
    return !term.dimensions.empty() && dimensions[term.dimensions[0]].is_pack;
  }
  std::vector<std::string> attribute_names() const;
  /// How many integers an attribute must hold in this call, or -1 if any number will do.
  int attribute_length(size_t attribute, const Call& call) const;
  /// Adds open bounds, if the attributes stop short of those.
  void add_open_bounds(std::vector<Attribute>& given, DType result_dtype) const;
  /// Throws InvalidCase unless each attribute is of its kind. The bounds may be left out.
  void validate_attributes(const Call& call) const;
  /// The type that a call is filed under: that of its first input whose type is not fixed.
  DType primary_dtype(const Call& call) const;
  /// That of the inputs marked `: weights`, or else the primary one.
  DType weight_dtype(const Call& call) const;

  /// These return -1 if there is none.
  int find_input(std::string_view name) const;
  int find_dimension(std::string_view name) const;
  int find_attribute(AttributeKind kind) const;

 private:
  Signature(std::string_view signature_text, size_t patterned_inputs);
  size_t first_position(size_t input, size_t count) const;

  std::shared_ptr<const std::string> owned_text_;
  std::shared_ptr<const SignatureText> parsed_;
  size_t last_index_ = 0;
};

}  // namespace opfuzz
