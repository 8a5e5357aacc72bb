#pragma once

// Describes operands to oneDNN, and runs its primitives.

#include <kernel_table.h>

#include <oneapi/dnnl/dnnl.hpp>

namespace backend {

using dnnl::memory;

/// Memory for each of a primitive's DNNL_ARG_ numbers.
using Arguments = std::unordered_map<int, memory>;

inline constexpr auto kInference = dnnl::prop_kind::forward_inference;
inline constexpr auto kTraining = dnnl::prop_kind::forward_training;

/// Lines of a declaration, for the forward and the backward pass alike.
inline constexpr const char* kResampling = R"(empty = false
attributes.mode = ["nearest", "linear"]
attributes.coordinate_transformation_mode = ["half_pixel"]
attributes.nearest_mode = ["round_prefer_ceil"])";
inline constexpr const char* kPool = "empty = false\nattributes.ceil_mode = [false]";

const dnnl::engine& cpu();
/// Whether oneDNN may use this instruction set here.
bool has(dnnl::cpu_isa isa);

inline memory::dims dims_of(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// oneDNN counts the gaps between a window's taps.
inline memory::dims gaps(const Dims& dilations) {
  memory::dims all = dims_of(dilations);
  for (memory::dim& gap : all) --gap;
  return all;
}

memory::data_type type_of(DType dtype);

/// The operand's own memory and strides, with unit axes in front up to `min_rank`.
memory memory_of(const Operand& operand, int min_rank = 1);

void execute(const dnnl::primitive& primitive, const Arguments& arguments);

/// Makes a primitive from what its descriptor takes after the engine, and runs it.
template <class Primitive, class... Parameters>
void run(const Arguments& arguments, const Parameters&... parameters) {
  execute(Primitive(typename Primitive::primitive_desc(cpu(), parameters...)), arguments);
}

void reorder(const memory& from, const memory& to);

/// A kernel that declines what oneDNN refuses.
Kernel kernel(std::string name, std::string dtypes, std::string declaration,
              std::function<void(const Call&)> run_primitives);

}  // namespace backend
