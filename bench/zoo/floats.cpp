#include "zoo/floats.h"

namespace zoo {
namespace {

/// Calls `visit(position, element)` in row-major order.
template <class Visitor>
void for_each_element(const DLTensor& operand, Reading how, const Visitor& visit) {
  const auto walk = [&]<class T>(const Tensor<T>& tensor) {
    Strides strides = how == Reading::packed ? dense_strides(tensor.shape()) : tensor.strides();
    if (how == Reading::unit_columns && !strides.empty()) strides[-1] = 1;
    int64_t position = 0;
    for (const Index& at : tensor.indices()) {
      const int64_t offset = offset_of(at, strides);
      visit(position++,
            tensor.data()[how == Reading::offsets_in_32_bits ? static_cast<int32_t>(offset)
                                                             : offset]);
    }
  };
  switch (dtype_from(operand.dtype)) {
    case DType::f32: return walk(tensor_from<f32>(operand));
    case DType::f16: return walk(tensor_from<f16>(operand));
    case DType::bf16: return walk(tensor_from<bf16>(operand));
    default: throw Error("an operand is not f32, f16 or bf16");
  }
}

Floats copy_of(const DLTensor& operand, Reading how) {
  if (operand.ndim < 0) return {};
  Floats values(tensor_from<std::byte>(operand).shape());
  for_each_element(operand, how, [&](int64_t i, float element) { values[i] = element; });
  return values;
}

void fill(const DLTensor& operand, const Out& values) {
  for_each_element(operand, Reading::strided,
                   [&](int64_t i, auto& element) { element = values[i]; });
}

}  // namespace

Floats load(Args args, size_t input, Reading how) { return copy_of(args.call.inputs[input], how); }

Floats zeros_for(Args args, size_t output) { return Floats(args.out<std::byte>(output).shape()); }

Floats left_in(Args args, size_t output) {
  return copy_of(args.call.outputs[output], Reading::strided);
}

void store(Args args, const Out& values, size_t output) { fill(args.call.outputs[output], values); }

void overwrite(Args args, const Out& values, size_t input) {
  fill(args.call.inputs[input], values);
}

float dot(const Out& a, const Out& b) {
  float total = 0;
  for (int64_t i = 0; i < a.size(); ++i) total += a(i) * b(i);
  return total;
}

void add_scaled(const Out& a, float factor, const Out& b) {
  for (int64_t i = 0; i < a.size(); ++i) a(i) += factor * b(i);
}

std::vector<std::vector<int64_t>> reduced_positions(const Shape& shape, const Dims& axes) {
  Shape kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  Strides strides = dense_strides(kept);
  for (const int64_t axis : axes) strides[axis] = 0;
  std::vector<std::vector<int64_t>> positions(static_cast<size_t>(kept.product()));
  int64_t position = 0;
  for (const Index& at : indices(shape)) positions[offset_of(at, strides)].push_back(position++);
  return positions;
}

}  // namespace zoo
