#pragma once

#include <opfuzz/model/signature.h>

namespace opfuzz {

/// One extent that a signature leaves free: a dimension, or one member of a pack.
struct Variable {
  int dimension = 0;
  int member = 0;
  bool operator==(const Variable&) const = default;
};

/// The shapes of one call, in the signature's terms.
class Binding {
 public:
  /// How an input departs from its pattern written out in full.
  struct Form {
    bool present = true;
    bool transposed = false;
    int omitted = 0;         ///< Leading `~` axes go first, and then `?` axes.
    unsigned collapsed = 0;  ///< A bit for each axis of the full pattern that is broadcast from 1.
  };
  /// One axis of a pattern written out in full.
  struct Axis {
    const Term* term;
    int member;  ///< Within a pack, or the repetition of a variadic input.
    bool omitted;
    bool collapsed;
  };
  struct Axes {
    std::array<Axis, Dims::kCapacity> items;
    size_t count = 0;
    const Axis* begin() const { return items.data(); }
    const Axis* end() const { return items.data() + count; }
  };

  /// Empty packs, and extents of 1.
  Binding(const Signature& signature, size_t input_count);
  /// Throws InvalidCase if the inputs' shapes do not match the signature.
  Binding(const Signature& signature, const Call& call);

  std::vector<Dims> extents;  ///< For each dimension, its members.
  std::vector<Form> forms;    ///< For each input.

  const Signature& signature() const { return *signature_; }
  int64_t& operator[](Variable variable) { return extents[variable.dimension][variable.member]; }
  int64_t operator[](Variable variable) const {
    return extents[variable.dimension][variable.member];
  }
  /// A dimension that is not a pack.
  int64_t& extent_of(std::string_view name) {
    return extents.at(signature_->find_dimension(name))[0];
  }
  std::vector<Variable> variables() const;
  Variable variable(const Axis& axis, int dimension) const;
  bool uses(size_t input, Variable variable) const;

  Axes input_axes(size_t input) const;
  int64_t extent(const Axis& axis) const;
  Shape input_shape(size_t input) const;
  /// For an output whose pattern the signature gives.
  Shape output_shape(size_t output) const;

  /// Removes a member of a pack, and its axis from every input.
  void remove(Variable variable);

 private:
  Axes expand(const OperandSpec& spec, const Form& form, int repetition) const;
  Shape shape_of(const Axes& axes) const;
  void bind_ranks(const Call& call);
  void bind_extents(const Call& call);

  const Signature* signature_;
};

}  // namespace opfuzz
