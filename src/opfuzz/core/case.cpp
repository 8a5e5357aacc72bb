#include <opfuzz/core/case.h>

namespace opfuzz {
namespace {

int64_t total_size(const std::vector<Operand>& operands) {
  int64_t total = 0;
  for (const Operand& operand : operands) total += operand.size();
  return total;
}

}  // namespace

Operand dense_operand(DType dtype, const Shape& shape) {
  return {.dtype = dtype, .shape = shape, .strides = dense_strides(shape)};
}

Operand dense_operand(const Shape& shape, Elements values) {
  Operand operand = dense_operand(values.dtype(), shape);
  operand.values = std::move(values);
  return operand;
}

int64_t Call::input_elements() const { return total_size(inputs); }

int64_t Call::output_elements() const { return total_size(outputs); }

int64_t Case::input_elements() const {
  int64_t total = 0;
  for (const Call& call : calls) total += call.input_elements();
  return total;
}

}  // namespace opfuzz
