#include "language.h"

namespace backend {
namespace {

void loss(Node& node) { node.text("reduction").integer("ignore_index"); }

void topk(Node& node) { node.list_input("k").integer("largest").integer("sorted"); }

}  // namespace

void add_language_kernels(std::vector<Kernel>& kernels) {
  const std::string not_empty = kNotEmpty;
  kernels.push_back(onnx("cross_entropy", "SoftmaxCrossEntropyLoss", "f32", loss,
                         not_empty + "attributes.label_smoothing = [0.0]"));
  // ONNX gives NaN no place in the order.
  kernels.push_back(
      onnx("topk", "TopK", "f64 f32 i64 i32", topk, not_empty + "numerics.nan = 'unspecified'"));
}

}  // namespace backend
