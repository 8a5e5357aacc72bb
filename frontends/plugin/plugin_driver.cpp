#include "frontends/kernels/registry.h"

void opfuzz::detail::register_kernel(const KernelEntry& entry) { add_kernel(entry); }

const char* opfuzz_manifest() { return opfuzz::detail::manifest_text().c_str(); }
opfuzz_status opfuzz_run(const opfuzz_call* call) { return opfuzz::detail::run_registered(call); }
void opfuzz_release(void* state) { opfuzz::detail::release_state(state); }
