#include "blocks.h"

#include <ggml-cpu.h>

#include <sstream>

#include "graph.h"

/// ggml exports this, but its type traits leave it out, and so no graph can decode q8_k.
extern "C" void dequantize_row_q8_K(const void* blocks, float* values, int64_t count);

namespace backend {
namespace {

/// The types that opfuzz decodes by itself, less q8_k, which ggml keeps for activations.
constexpr const char* kBuiltIn = "q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q4_k q5_k q6_k mxfp4 nvfp4 ";

/// A block's scales are f16 members of a struct, and q8_k's is an f32.
constexpr const char* kAligned = "alignment = 4\n";

constexpr const char* kQ8Activations = "numerics.activations = { block = 32, scale = 'f16' }\n";
constexpr const char* kQ8kActivations = "numerics.activations = { block = 256 }\n";

/// Each of the types, between two texts.
std::string labels(const char* before, const std::string& types, const char* after = "") {
  std::istringstream words(types);
  std::string all;
  for (std::string type; words >> type;) all += before + type + after + ' ';
  return all;
}

/// A kernel that is one of ggml's functions on dense rows.
Kernel on_rows(const char* name, const std::string& dtypes, void (*run)(const Call&)) {
  return {name, dtypes, std::string(kAligned) + "empty = false", run};
}

void decode_q8_k(const Call& call) {
  const Operand& y = call.outputs[0];
  dequantize_row_q8_K(call.inputs[0].data, reinterpret_cast<float*>(y.data), y.size());
}

void quantize_by_reference(const Call& call) {
  const Operand& x = call.inputs[0];
  const Operand& y = call.outputs[0];
  ggml_get_type_traits(type_of(y))
      ->from_float_ref(reinterpret_cast<const float*>(x.data), y.data, x.size());
}

void quantize_chunk(const Call& call) {
  const Operand& x = call.inputs[0];
  const Operand& y = call.outputs[0];
  ggml_quantize_chunk(type_of(y), reinterpret_cast<const float*>(x.data), y.data, 0,
                      x.size() / x.shape[-1], x.shape[-1], nullptr);
}

ggml_tensor* linear(const Graph& g) {
  ggml_tensor* product = ggml_mul_mat(g, g.input(1), g.input(0));
  return g.call.inputs[2].present ? ggml_add(g, product, g.input(2)) : product;
}

ggml_tensor* clamped_linear(const Graph& g) { return clamped(g, linear(g)); }

Kernel product(const char* name, const char* weight_types, const std::string& declaration,
               ggml_tensor* (*build)(const Graph&) = linear) {
  return kernel(name, labels("f32-", weight_types, "-f32"), kAligned + declaration, build,
                "padded");
}

}  // namespace

std::vector<Kernel> block_kernels() {
  const std::string quantizable = std::string(kBuiltIn) + "q8_k iq4_nl iq4_xs tq1_0 tq2_0";
  return {
      kernel("blocks.cast", labels("", kBuiltIn, "-f32"), kAligned, cast),
      on_rows("row.cast", "q8_k-f32", decode_q8_k),
      kernel("quantize_blocks", labels("f32-", quantizable) + "f16-q8_0 bf16-q8_0", kAligned, cast),
      // For the other types, the CPU back end calls the reference.
      on_rows("reference.quantize_blocks", "f32-q8_0", quantize_by_reference),
      // Model files are written by this function. For iq4_nl alone, it tries more scales.
      on_rows("chunk.quantize_blocks", "f32-iq4_nl", quantize_chunk),
      // Each is named after the type to which ggml quantizes the activations.
      product("q8_0.linear", "q4_0 q5_0 q8_0 mxfp4 nvfp4 iq4_nl q1_0", kQ8Activations),
      product("q8_1.linear", "q4_1 q5_1", kQ8Activations),
      product("q8_k.linear",
              "q2_k q3_k q4_k q5_k q6_k iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s iq4_xs "
              "tq1_0 tq2_0",
              kQ8kActivations),
      product("clamped.linear", "q4_0",
              std::string(kQ8Activations) + "clamp = true\nnumerics.nan = 'unspecified'",
              clamped_linear),
  };
}

}  // namespace backend
