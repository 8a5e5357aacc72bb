#include "kernels.h"

namespace backend {

Kernel onnx(std::string name, const char* op_type, std::string dtypes,
            std::function<void(Node&)> describe, std::string declaration) {
  return {std::move(name), std::move(dtypes), std::move(declaration),
          [op_type, describe = std::move(describe)](const Call& call) {
            Node node(call, op_type);
            describe(node);
            run(node);
          }};
}

void pool(Node& node) {
  const Dims kernel = node.call.ints("kernel_shape");
  const Dims pads = node.call.ints("pads");
  for (int side = 0; side < pads.rank(); ++side)
    decline_unless(pads[side] < kernel[side % 2], "a pad is smaller than the kernel");
  node.ints("kernel_shape").ints("strides").ints("pads").integer("ceil_mode");
}

void average_pool(Node& node) { pool(node.integer("count_include_pad")); }

void convolution(Node& node) {
  node.integer("group").ints("strides").ints("dilations").ints("pads");
}

}  // namespace backend
