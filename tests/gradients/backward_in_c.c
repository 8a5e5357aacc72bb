/* The backward pass of mul, without broadcasting: right, wrong, and with one gradient left out. */

#include <opfuzz/plugin.h>
#include <string.h>

#define KERNEL(name) \
  "[kernels." name "]\nop = 'mul_backward'\ndtypes = ['f32']\nbroadcast = false\n"

const char* opfuzz_manifest(void) {
  return "abi = 1\nname = 'backward'\n" KERNEL("right") KERNEL("swapped")
      KERNEL("only_a") "inputs.b.gradient = false\n";
}

static float* start_of(const DLTensor* tensor) {
  return (float*)((char*)tensor->data + tensor->byte_offset);
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  const float* grad_y = start_of(&call->inputs[3]);
  for (int output = 0; output < 2; ++output) {
    const DLTensor* gradient = &call->outputs[output];
    const float* other =
        start_of(&call->inputs[strcmp(call->kernel, "swapped") == 0 ? output : 1 - output]);
    int64_t size = 1;
    for (int axis = 0; axis < gradient->ndim; ++axis) size *= gradient->shape[axis];
    for (int64_t i = 0; i < size; ++i) start_of(gradient)[i] = grad_y[i] * other[i];
  }
  return OPFUZZ_OK;
}
