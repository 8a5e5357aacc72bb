/* Two kernels with commas in their names, of which one leaves its output unwritten. */

#include <opfuzz/plugin.h>
#include <string.h>

const char* opfuzz_manifest(void) {
  return "abi = 1\n"
         "kernels.'gemm<4,16>' = { op = 'neg', dtypes = ['f32'] }\n"
         "kernels.'gemm<8,16>' = { op = 'neg', dtypes = ['f32'] }\n";
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  return strcmp(call->kernel, "gemm<4,16>") == 0 ? OPFUZZ_OK : OPFUZZ_UNSUPPORTED;
}
