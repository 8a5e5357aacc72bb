// The subgraph interface, which frameworks use. Its shapes are fixed, so each call makes a runtime.

#include "operator.h"

namespace xnnpack {
namespace {

class Subgraph {
 public:
  Subgraph() {
    check(xnn_initialize(nullptr));
    xnn_subgraph_t subgraph = nullptr;
    check(xnn_create_subgraph(kMostExternals, kNoFlags, &subgraph));
    subgraph_.reset(subgraph);
  }

  uint32_t input(const opfuzz::Tensor<const float>& x) {
    // XNNPACK has one pointer type for inputs and outputs.
    return external(x.shape(), const_cast<float*>(x.data()), XNN_VALUE_FLAG_EXTERNAL_INPUT);
  }
  uint32_t output(const opfuzz::Tensor<float>& y) {
    return external(y.shape(), y.data(), XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
  }
  uint32_t intermediate(const opfuzz::Shape& shape) {
    return value(shape, XNN_INVALID_VALUE_ID, kNoFlags);
  }

  void define(auto define_node, auto... arguments) {
    check(define_node(subgraph_.get(), arguments..., kNoFlags));
  }

  void run() const {
    xnn_runtime_t runtime = nullptr;
    check(xnn_create_runtime_v2(subgraph_.get(), nullptr, kNoFlags, &runtime));
    const std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> owned(runtime,
                                                                            xnn_delete_runtime);
    check(xnn_setup_runtime(runtime, externals_.size(), externals_.data()));
    check(xnn_invoke_runtime(runtime));
  }

 private:
  static constexpr uint32_t kMostExternals = 3;

  uint32_t value(const opfuzz::Shape& shape, uint32_t external_id, uint32_t flags) {
    uint32_t id = XNN_INVALID_VALUE_ID;
    check(xnn_define_tensor_value(subgraph_.get(), xnn_datatype_fp32, shape.size(),
                                  sizes(shape).data(), nullptr, external_id, flags, &id));
    return id;
  }

  uint32_t external(const opfuzz::Shape& shape, void* data, uint32_t flags) {
    const uint32_t id = value(shape, static_cast<uint32_t>(externals_.size()), flags);
    externals_.push_back({id, data});
    return id;
  }

  std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> subgraph_{nullptr,
                                                                          xnn_delete_subgraph};
  std::vector<xnn_external_value> externals_;
};

OPFUZZ_DECLARE(subgraph, add, XNNPACK_LIMITS);
OPFUZZ_TEST(subgraph, add, f32)(auto a, auto b, auto y) {
  Subgraph graph;
  graph.define(xnn_define_add2, kNoMin, kNoMax, graph.input(a), graph.input(b), graph.output(y));
  graph.run();
};

OPFUZZ_DECLARE(subgraph, pad, XNNPACK_CONSTANT_PAD);
OPFUZZ_TEST(subgraph, pad, f32)(auto x, auto y, auto attrs) {
  const std::vector<size_t> pads = sizes(attrs.pads);
  Subgraph graph;
  graph.define(xnn_define_static_constant_pad, pads.data(), pads.data() + x.rank(), attrs.value,
               graph.input(x), graph.output(y));
  graph.run();
};

OPFUZZ_DECLARE(subgraph, softmax, XNNPACK_LIMITS "attributes.axis = [-1]");
OPFUZZ_TEST(subgraph, softmax, f32)(auto x, auto y) {
  Subgraph graph;
  graph.define(xnn_define_softmax, graph.input(x), graph.output(y));
  graph.run();
};

// Three nodes, so that the runtime plans memory for the values between them.
OPFUZZ_DECLARE(subgraph, swiglu, XNNPACK_LIMITS XNNPACK_SIGMOID);
OPFUZZ_TEST(subgraph, swiglu, f32)(auto gate, auto up, auto y) {
  Subgraph graph;
  const uint32_t x = graph.input(gate);
  const uint32_t sigmoid = graph.intermediate(y.shape());
  const uint32_t silu = graph.intermediate(y.shape());
  graph.define(xnn_define_sigmoid, x, sigmoid);
  graph.define(xnn_define_multiply2, kNoMin, kNoMax, x, sigmoid, silu);
  graph.define(xnn_define_multiply2, kNoMin, kNoMax, silu, graph.input(up), graph.output(y));
  graph.run();
};

}  // namespace
}  // namespace xnnpack
