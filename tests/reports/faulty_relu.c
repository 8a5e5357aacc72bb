/* A kernel whose faults are named by RELU_FAULTS, so that one plugin can break and be mended. */
#include <opfuzz/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char* opfuzz_manifest(void) { return "abi = 1\nname = 'faulty'\nops.relu.dtypes = ['f32']"; }

static int has_fault(const char* name) {
  const char* faults = getenv("RELU_FAULTS");
  return faults != NULL && strstr(faults, name) != NULL;
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  const DLTensor* input = &call->inputs[0];
  const float* x = (const float*)((const char*)input->data + input->byte_offset);
  float* y = (float*)((char*)call->outputs[0].data + call->outputs[0].byte_offset);
  const int drops_nan = has_fault("nan");
  int64_t size = 1;
  for (int axis = 0; axis < input->ndim; ++axis) size *= input->shape[axis];
  for (int64_t i = 0; i < size; ++i) y[i] = x[i] < 0 || (drops_nan && x[i] != x[i]) ? 0 : x[i];
  if (has_fault("tail") && size > 16) y[size - 1] = -1;
  if (has_fault("stray") && size > 0) y[size] = 0;
  if (!has_fault("words")) return OPFUZZ_OK;
  snprintf(call->message, call->message_size, "</pre><script>&\"]]> \xff\xc3\xa9");
  return OPFUZZ_ERROR;
}
