#pragma once

#include <kernel_table.h>

#include <deque>

namespace backend {

/// A tensor that a model takes or gives.
struct Binding {
  /// Takes the bytes for values of a 4-bit type.
  void hold_nibbles(DType dtype, const Dims& logical_shape);

  std::string name;
  int onnx_type;
  Dims shape;
  void* data;
  size_t bytes;
  bool is_constant = false;
};

/// An ONNX model of one node, whose first inputs and whose outputs are those of the call. It states
/// no shapes, so one session serves every size and rank.
class Node {
 public:
  /// ONNX Runtime's own operators are named as "com.microsoft.QGemm" is.
  Node(const Call& source, std::string_view op_type);

  Node& integer(std::string_view name, int64_t value);

  /// These pass the call's attribute under its own name.
  Node& integer(std::string_view name) { return integer(name, call.integer(name)); }
  Node& ints(std::string_view name);
  Node& real(std::string_view name);
  Node& text(std::string_view name);

  /// These pass the call's attribute as the next input: a list, a scalar, or an element of x's
  /// type.
  Node& list_input(std::string_view name);
  Node& list_input(std::string_view name, const Dims& list);
  Node& scalar_input(std::string_view name);
  Node& element_input(std::string_view name);

  /// Makes the node's inputs these of the call's inputs, in this order. -1 leaves one out.
  Node& take_inputs(const Dims& positions);

  /// Gives an input this shape, by repeating all of its values.
  Node& repeat_input(size_t position, const Dims& shape);

  /// Stores these of the node's inputs in the model. Only then are weights packed, and the fastest
  /// kernels taken.
  Node& constants(const Dims& positions);

  /// Says that the first input and the output lie in memory as NHWC.
  Node& channels_last();

  /// The serialised ModelProto.
  std::string model() const;

  const Call& call;
  std::vector<Binding> inputs;  ///< An absent one has no name.
  std::vector<Binding> outputs;

 private:
  Node& attribute(std::string_view name, int kind, const std::string& value);
  Node& own_input(std::string_view name, DType dtype, const Dims& shape, const Dims& words);

  std::string fields_;
  std::deque<Dims> own_values_;
  std::deque<std::vector<std::byte>> repeated_values_;
};

/// Runs the node on ONNX Runtime's CPU provider.
void run(const Node& node);

}  // namespace backend
