#include "primitive.h"

#include <dlfcn.h>

namespace backend {
namespace {

dnnl::engine start() {
  // A cached kernel can be reused for other strides, which would tie a case to earlier ones.
  dnnl::set_primitive_cache_capacity(0);
  // opfuzz runs a worker on each core already. Not every build of oneDNN uses OpenMP.
  if (void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads"))
    reinterpret_cast<void (*)(int)>(set_threads)(1);
  return {dnnl::engine::kind::cpu, 0};
}

}  // namespace

const dnnl::engine& cpu() {
  static const dnnl::engine engine = start();
  return engine;
}

bool has(dnnl::cpu_isa isa) {
  const auto wanted = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

memory::data_type type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return memory::data_type::f32;
    case DType::f16: return memory::data_type::f16;
    case DType::bf16: return memory::data_type::bf16;
    case DType::f8e4m3: return memory::data_type::f8_e4m3;
    case DType::f8e5m2: return memory::data_type::f8_e5m2;
    case DType::i32: return memory::data_type::s32;
    case DType::i8: return memory::data_type::s8;
    case DType::u8: return memory::data_type::u8;
    case DType::i4: return memory::data_type::s4;
    case DType::u4: return memory::data_type::u4;
    default: throw Declined("oneDNN has no such type on the CPU");
  }
}

memory memory_of(const Operand& operand, int min_rank) {
  // oneDNN picks kernels by the strides of unit axes too, so an added one steps over the whole.
  int64_t outermost = 1;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    decline_unless(operand.strides[axis] > 0, "strides are positive");
    outermost = std::max(outermost, operand.strides[axis] * operand.shape[axis]);
  }
  const int added = std::max(0, min_rank - operand.rank());
  const Dims shape = Dims::filled(added, 1) + operand.shape;
  const Dims strides = Dims::filled(added, outermost) + operand.strides;
  return {{dims_of(shape), type_of(operand.dtype), dims_of(strides)}, cpu(), operand.data};
}

void execute(const dnnl::primitive& primitive, const Arguments& arguments) {
  dnnl::stream stream(cpu());
  primitive.execute(stream, arguments);
  stream.wait();
}

void reorder(const memory& from, const memory& to) {
  execute(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

Kernel kernel(std::string name, std::string dtypes, std::string declaration,
              std::function<void(const Call&)> run_primitives) {
  return {std::move(name), std::move(dtypes), std::move(declaration),
          [run_primitives = std::move(run_primitives)](const Call& call) {
            // A conversion needs no arithmetic in its types.
            const DType dtype = call.inputs[0].dtype;
            if (dtype == DType::bf16 && call.outputs[0].dtype == dtype &&
                !has(dnnl::cpu_isa::avx512_core))
              opfuzz::skip("oneDNN computes in bf16 only with AVX-512");
            try {
              run_primitives(call);
            } catch (const dnnl::error& error) {
              if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments)
                throw;
              throw Declined(error.what());
            }
          }};
}

}  // namespace backend
