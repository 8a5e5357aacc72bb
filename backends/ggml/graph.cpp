#include "graph.h"

#include <ggml-cpu.h>
#include <strings.h>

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

ggml_type type_of(const Operand& operand) {
  for (int number = 0; number < GGML_TYPE_COUNT; ++number) {
    const auto type = static_cast<ggml_type>(number);
    const char* name = ggml_type_name(type);
    // ggml writes the K of q4_K as a capital.
    if (name != nullptr && strcasecmp(name, std::string(operand.type_name).c_str()) == 0)
      return type;
  }
  throw Declined("ggml does not have this type");
}

int64_t values_in(const Operand& operand, int64_t elements) {
  const ggml_type type = type_of(operand);
  return elements * size_of(operand.dtype) / static_cast<int64_t>(ggml_type_size(type)) *
         ggml_blck_size(type);
}

Graph::Graph(const Call& source) : call(source), context_(new_context(), ggml_free) {}

ggml_tensor* Graph::view(const Operand& operand) const {
  decline_unless(operand.rank() <= GGML_MAX_DIMS, "a tensor has at most 4 axes");
  std::array<int64_t, GGML_MAX_DIMS> extents{1, 1, 1, 1};
  for (int axis = 0; axis < operand.rank(); ++axis) extents.at(axis) = operand.shape[-1 - axis];
  extents[0] = values_in(operand, extents[0]);
  const ggml_type type = type_of(operand);
  ggml_tensor* tensor = ggml_new_tensor(*this, type, GGML_MAX_DIMS, extents.data());
  tensor->data = operand.data;
  // A row's blocks are always neighbours.
  for (int axis = ggml_is_quantized(type) ? 1 : 0; axis < GGML_MAX_DIMS; ++axis) {
    if (extents.at(axis) > 1) {
      decline_unless(operand.strides[-1 - axis] > 0, "strides are positive");
      tensor->nb[axis] = operand.strides[-1 - axis] * size_of(operand.dtype);
    } else if (axis > 0) {
      const int64_t steps = tensor->ne[axis - 1] / (axis == 1 ? ggml_blck_size(type) : 1);
      tensor->nb[axis] = tensor->nb[axis - 1] * steps;
    }
  }
  return tensor;
}

void Graph::compute(ggml_tensor* result, const Operand& output) const {
  decline_unless(output.rank() <= GGML_MAX_DIMS, "a tensor has at most 4 axes");
  if (ggml_nelements(result) != values_in(output, output.size()) || result->type != type_of(output))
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

Kernel staged_kernel(const std::string& name, const std::string& dtypes,
                     const std::string& declaration, const std::function<void(const Call&)>& run,
                     const std::string& layouts) {
  return {name, dtypes, "layouts = '" + layouts + "'\nmax_rank = 4\nempty = false\n" + declaration,
          run};
}

Kernel kernel(const std::string& name, const std::string& dtypes, const std::string& declaration,
              const std::function<ggml_tensor*(const Graph&)>& build, const std::string& layouts) {
  const auto run = [=](const Call& call) {
    const Graph graph(call);
    graph.compute(build(graph), call.outputs[0]);
  };
  return staged_kernel(name, dtypes, declaration, run, layouts);
}

ggml_tensor* cast(const Graph& g) { return ggml_cast(g, g.input(), type_of(g.call.outputs[0])); }

ggml_tensor* clamped(const Graph& g, ggml_tensor* x) {
  decline_unless(real(g, "min") <= real(g, "max"), "ggml applies the lower bound last");
  return ggml_cont(g, ggml_clamp(g, x, real(g, "min"), real(g, "max")));
}

ggml_tensor* rotated(const Graph& g, ggml_tensor* x, decltype(&ggml_rope_ext) turn) {
  const int mode = g.call.integer("interleaved") != 0 ? GGML_ROPE_TYPE_NORMAL : GGML_ROPE_TYPE_NEOX;
  // ggml has the heads inside the positions.
  ggml_tensor* y =
      turn(g, ggml_permute(g, x, 0, 2, 1, 3), g.input(1), nullptr,
           2 * static_cast<int>(g.call.integer("pairs")), mode, 0, real(g, "base"), 1, 0, 1, 0, 0);
  return ggml_cont(g, ggml_permute(g, y, 0, 2, 1, 3));
}

}  // namespace backend
