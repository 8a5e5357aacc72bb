#include "any_type.h"

namespace naive {

std::vector<AnyTensor> any_tensors(const DLTensor* tensors, size_t count) {
  std::vector<AnyTensor> all(count);
  for (size_t i = 0; i < count; ++i) {
    const Tensor<std::byte> given = tensor_from<std::byte>(tensors[i]);
    if (!given.present()) continue;
    const DType dtype = dtype_from(tensors[i].dtype);
    Strides strides = given.strides();
    for (int64_t& stride : strides) stride *= size_of(dtype);
    all[i] = {dtype, {given.data(), given.shape(), strides}};
  }
  return all;
}

bool Declaration::add(const char* op, bool (*run)(const opfuzz_call&, const void*)) const {
  for (const DType dtype : types) {
    for (const DType result : result_types.empty() ? DTypeSet{dtype} : result_types)
      detail::register_kernel({"naive",
                               op,
                               __FILE__,
                               __LINE__,
                               {name_of(dtype), name_of(dtype), name_of(result)},
                               run});
  }
  if (in_place) detail::declare("naive", op, "in_place = true");
  return detail::declare("naive", op, R"(layouts = "any")");
}

}  // namespace naive
