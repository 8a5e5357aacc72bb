#include "any_type.h"

#include <map>

#include "support/targets.h"

namespace naive {
namespace {

std::map<std::string, bool (*)(const opfuzz_call&, const void*)>& kernels() {
  static std::map<std::string, bool (*)(const opfuzz_call&, const void*)> by_operator;
  return by_operator;
}

}  // namespace

void run_naive(const std::string& op, const opfuzz_call& call) { kernels().at(op)(call, nullptr); }

std::vector<AnyTensor> any_tensors(const DLTensor* tensors, const char* const* types,
                                   size_t count) {
  std::vector<AnyTensor> all(count);
  for (size_t i = 0; i < count; ++i) {
    const Tensor<std::byte> given = tensor_from<std::byte>(tensors[i]);
    if (!given.present()) continue;
    const DType dtype = find_dtype(types[i]).value();
    if (is_block(dtype)) {
      Elements blocks(dtype, given.size());
      for (int64_t at = 0; at < given.size(); ++at) *blocks.at(at) = given[at];
      const auto values = std::make_shared<Elements>(decoded(blocks));
      const Shape shape = value_shape(dtype, given.shape());
      all[i] = {
          DType::f32,
          {values->data(), shape, dense_strides(shape + Shape{sizeof(f32)}).without(shape.rank())},
          values};
      continue;
    }
    Strides strides = given.strides();
    for (int64_t& stride : strides) stride *= size_of(dtype);
    all[i] = {dtype, {given.data(), given.shape(), strides}};
  }
  return all;
}

Shape value_shape_of(const AnyTensor& x, const AnyTensor& y) {
  if (!is_packed(y.dtype) || y.rank() == 0) return y.shape();
  return is_packed(x.dtype) ? y.shape().with(-1, 2 * y.shape(-1)) : x.shape();
}

bool Declaration::add(const char* op, bool (*run)(const opfuzz_call&, const void*)) const {
  kernels()[op] = run;
  const std::vector<Target> targets = test::targets_of(op);
  for (const Target& target : targets)
    detail::register_kernel(
        {"naive",
         op,
         __FILE__,
         __LINE__,
         {name_of(target.dtype), name_of(target.weight_dtype), name_of(target.result_dtype)},
         run});
  if (targets[0].limits.clamp) detail::declare("naive", op, "clamp = true");
  if (in_place) detail::declare("naive", op, "in_place = true");
  return detail::declare("naive", op, R"(layouts = "any")");
}

}  // namespace naive
