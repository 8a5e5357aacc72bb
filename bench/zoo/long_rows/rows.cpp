#include "zoo/long_rows/rows.h"

namespace zoo {
namespace {

template <class T, class Visitor>
void visit_as(const DLTensor& operand, const Dims& order, Visitor visit) {
  Tensor<T> tensor = tensor_from<T>(operand);
  if (tensor.size() == 0) return;
  if (!order.empty()) tensor = tensor.transpose(order);
  if (tensor.rank() == 0) tensor = {tensor.data(), Shape{1}};
  const int64_t length = tensor.shape(-1);
  const int64_t stride = tensor.stride(-1);
  for (const Index& at : indices(tensor.shape().with(-1, 1))) {
    T* line = &tensor[at];
    for (int64_t i = 0; i < length; ++i) visit(line[i * stride]);
  }
}

template <class Visitor>
void for_each_element(const DLTensor& operand, const Dims& order, Visitor visit) {
  switch (dtype_from(operand.dtype)) {
    case DType::f16: return visit_as<f16>(operand, order, visit);
    case DType::bf16: return visit_as<bf16>(operand, order, visit);
    default: return visit_as<f32>(operand, order, visit);
  }
}

}  // namespace

Shape input_shape(Args args, size_t position) { return args.in<std::byte>(position).shape(); }

Shape output_shape(Args args) { return args.out<std::byte>().shape(); }

Dims with_last(const Dims& axes, int rank) {
  const unsigned listed = require_distinct_axes(axes, rank);
  Dims first;
  Dims last;
  for (int axis = 0; axis < rank; ++axis)
    (((listed >> axis) & 1U) != 0 ? last : first).push_back(axis);
  return first + last;
}

Row load(Args args, size_t position, const Dims& order) {
  Row values(args.in<std::byte>(position).size());
  if (values.empty()) return values;
  for_each_element(args.call.inputs[position], order,
                   [next = values.data()](float element) mutable { *next++ = element; });
  return values;
}

void store(Args args, const Row& values, const Dims& order) {
  for_each_element(args.call.outputs[0], order,
                   [next = values.data()](auto& element) mutable { element = *next++; });
}

}  // namespace zoo
