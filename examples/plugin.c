#include <opfuzz/plugin.h>

const char* opfuzz_manifest(void) {
  return "abi = 1\n"
         "name = 'my-kernels'\n"
         "[ops.relu]\n"
         "dtypes = ['f32']\n";
}

static float* start_of(const DLTensor* tensor) {
  return (float*)((char*)tensor->data + tensor->byte_offset);
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  const float* x = start_of(&call->inputs[0]);
  float* y = start_of(&call->outputs[0]);
  int64_t size = 1;
  for (int axis = 0; axis < call->inputs[0].ndim; ++axis) size *= call->inputs[0].shape[axis];
  for (int64_t i = 0; i < size; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  return OPFUZZ_OK;
}
