#include "graph.h"

#include <ggml-cpu.h>

#include <cstring>

#include "intermediates.h"

namespace backend {
namespace {

constexpr size_t kMostTensors = 32;

/// ggml states its preconditions as assertions, so one that fails is its way to refuse a case.
void refuse(const char* message) {
  const char* last_folder = std::strstr(message, "/ggml/src/");
  throw Declined(last_folder != nullptr ? last_folder + 1 : message);
}

ggml_context* new_context() {
  ggml_set_abort_callback(refuse);
  ggml_cpu_init();
  const size_t bytes =
      kMostTensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(kMostTensors, false);
  return ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true});
}

/// A pool that ggml made for one graph would leak when an assertion fails.
ggml_threadpool* calling_thread() {
  static ggml_threadpool_params parameters = ggml_threadpool_params_default(1);
  static ggml_threadpool* const pool = ggml_threadpool_new(&parameters);
  return pool;
}

/// Copies dense elements to an output that has other strides.
void scatter(const std::byte* dense, const Operand& output) {
  const int64_t bytes = size_of(output.dtype);
  for (const opfuzz::Index& index : opfuzz::indices(output.shape)) {
    std::memcpy(output.data + bytes * offset_of(index, output.strides), dense, bytes);
    dense += bytes;
  }
}

}  // namespace

ggml_type type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return GGML_TYPE_F32;
    case DType::f16: return GGML_TYPE_F16;
    case DType::bf16: return GGML_TYPE_BF16;
    case DType::i32: return GGML_TYPE_I32;
    default: throw Declined("ggml does not compute in this type");
  }
}

Graph::Graph(const Call& source) : call(source), context_(new_context(), ggml_free) {}

ggml_tensor* Graph::view(const Operand& operand) const {
  decline_unless(operand.rank() <= GGML_MAX_DIMS, "a tensor has at most 4 axes");
  std::array<int64_t, GGML_MAX_DIMS> extents{1, 1, 1, 1};
  for (int axis = 0; axis < operand.rank(); ++axis) extents.at(axis) = operand.shape[-1 - axis];
  ggml_tensor* tensor =
      ggml_new_tensor(*this, type_of(operand.dtype), GGML_MAX_DIMS, extents.data());
  tensor->data = operand.data;
  for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
    if (extents.at(axis) > 1) {
      decline_unless(operand.strides[-1 - axis] > 0, "strides are positive");
      tensor->nb[axis] = operand.strides[-1 - axis] * size_of(operand.dtype);
    } else if (axis > 0) {
      tensor->nb[axis] = tensor->nb[axis - 1] * tensor->ne[axis - 1];
    }
  }
  return tensor;
}

void Graph::compute(ggml_tensor* result) const {
  const Operand& output = call.outputs[0];
  decline_unless(output.rank() <= GGML_MAX_DIMS, "a tensor has at most 4 axes");
  if (ggml_nelements(result) != output.size() || result->type != type_of(output.dtype))
    throw std::runtime_error("ggml's result has another size or type");
  // ggml lays a result out itself, and always densely.
  const bool is_dense = are_dense(output.shape, output.strides);
  if (is_dense) result->data = output.data;

  ggml_cgraph* graph = ggml_new_graph_custom(*this, kMostTensors, false);
  ggml_build_forward_expand(graph, result);
  Intermediates intermediates;
  for (ggml_tensor* node : std::span(ggml_graph_nodes(graph), ggml_graph_n_nodes(graph))) {
    if (node->data != nullptr) continue;
    node->data = node->view_src != nullptr
                     ? static_cast<std::byte*>(node->view_src->data) + node->view_offs
                     : intermediates.allocate(ggml_nbytes(node));
  }
  ggml_cplan plan = ggml_graph_plan(graph, 1, calling_thread());
  std::vector<uint8_t> work(plan.work_size);
  plan.work_data = work.data();
  if (const ggml_status status = ggml_graph_compute(graph, &plan); status != GGML_STATUS_SUCCESS)
    throw std::runtime_error(ggml_status_to_string(status));
  intermediates.check_margins();
  if (!is_dense) scatter(static_cast<const std::byte*>(result->data), output);
}

}  // namespace backend
