/* A C plugin with a block type of its own: a scale, and then four signed bytes. */

#include <opfuzz/plugin.h>
#include <stdlib.h>
#include <string.h>

static void decode(const void* blocks, float* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const char* block = (const char*)blocks + i / 4 * 8;
    float scale = 0;
    memcpy(&scale, block, sizeof scale); /* NOLINT(clang-analyzer-security.insecureAPI.*) */
    values[i] = scale * (float)(signed char)block[4 + i % 4];
  }
}

/* OWN_ENCODING_FAULT plants a fault in the kernel or in the definition. */
static int has_fault(const char* name) {
  const char* fault = getenv("OWN_ENCODING_FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

const opfuzz_encoding* opfuzz_encodings(size_t* count) {
  static opfuzz_encoding quads = {"quads", 4, 8, decode, "f32", 0, 1, 0};
  if (has_fault("scale_outside")) quads.scale_offset = 5;
  if (has_fault("no_decode")) quads.decode = NULL;
  if (has_fault("no_elements")) quads.elements = 0;
  *count = 1;
  return &quads;
}

const char* opfuzz_manifest(void) {
  return "abi = 1\nname = 'own'\n[ops.cast]\ndtypes = ['quads-f32']\n";
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  if (strcmp(call->types[0], "quads") != 0) return OPFUZZ_ERROR;
  const DLTensor* x = call->inputs;
  const DLTensor* y = call->outputs;
  int64_t count = 1;
  for (int axis = 0; axis < y->ndim; ++axis) count *= y->shape[axis];
  float* values = (float*)((char*)y->data + y->byte_offset);
  decode((const char*)x->data + x->byte_offset, values, count);
  if (has_fault("third_block") && count > 8) values[8] = 0;
  return OPFUZZ_OK;
}
