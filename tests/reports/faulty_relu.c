/* A kernel whose faults are named by RELU_FAULTS, so that one plugin can break and be mended. */
#include <opfuzz/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char* opfuzz_manifest(void) {
  return "abi = 1\nname = 'faulty'\nops.relu.dtypes = ['f32', 'f16']";
}

static int has_fault(const char* name) {
  const char* faults = getenv("RELU_FAULTS");
  return faults != NULL && strstr(faults, name) != NULL;
}

static void* start_of(const DLTensor* tensor) { return (char*)tensor->data + tensor->byte_offset; }

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  const DLTensor* input = &call->inputs[0];
  const int drops_nan = has_fault("nan");
  int64_t size = 1;
  for (int axis = 0; axis < input->ndim; ++axis) size *= input->shape[axis];
  if (input->dtype.bits == 16) {
    const uint16_t* bits = start_of(input);
    uint16_t* result = start_of(call->outputs);
    for (int64_t i = 0; i < size; ++i)
      result[i] = bits[i] > 0x8000 && bits[i] <= 0xfc00 ? 0 : bits[i];
    return OPFUZZ_OK;
  }
  const float* x = start_of(input);
  float* y = start_of(call->outputs);
  for (int64_t i = 0; i < size; ++i) y[i] = x[i] < 0 || (drops_nan && x[i] != x[i]) ? 0 : x[i];
  if (has_fault("tail") && size > 16) y[size - 1] = -1;
  if (has_fault("rare") && size % 16 == 7) y[size - 1] = -1;
  if (has_fault("stray") && size > 0) y[size] = 0;
  if (!has_fault("words")) return OPFUZZ_OK;
  snprintf(call->message, call->message_size, "</pre><script>&\"]]> \xff\xc3\xa9");
  return OPFUZZ_ERROR;
}
