#include <opfuzz/model/case.h>

#include <algorithm>

namespace opfuzz {
namespace {

template <class Part>
int64_t total_size(const std::vector<Part>& parts, int64_t (Part::*size)() const) {
  int64_t total = 0;
  for (const Part& part : parts) total += (part.*size)();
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

int64_t Call::input_elements() const { return total_size(inputs, &Operand::size); }

int64_t Call::output_elements() const { return total_size(outputs, &Operand::size); }

int64_t Case::input_elements() const { return total_size(calls, &Call::input_elements); }

int64_t Case::output_elements() const { return total_size(calls, &Call::output_elements); }

int64_t Call::largest_operand() const {
  int64_t largest = 0;
  for (size_t slot = 0; slot < slots(); ++slot) largest = std::max(largest, at(slot).size());
  return largest;
}

int64_t Case::largest_operand() const {
  int64_t largest = 0;
  for (const Call& call : calls) largest = std::max(largest, call.largest_operand());
  return largest;
}

}  // namespace opfuzz
