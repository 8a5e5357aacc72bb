#pragma once

// The kernels that OPFUZZ_TEST has registered in this program or plugin.

#include <opfuzz/frontends/project.h>
#include <opfuzz/gtest.h>

#include "execution/kernel_library.h"

namespace opfuzz::detail {

void add_kernel(const KernelEntry& entry);
std::string kernel_name(const KernelEntry& entry);
/// "f32-f16", or "u8-i8-u8" where the weights have a type of their own.
std::string type_label(const KernelEntry& entry);

// The three entry points of plugin.h.
const std::string& manifest_text();
opfuzz_status run_registered(const opfuzz_call* call);
void release_state(void* state);

inline KernelLibrary registered_library() {
  return {"the OPFUZZ_TEST and OPFUZZ_DECLARE lines, as a manifest", manifest_text(),
          run_registered, release_state};
}

}  // namespace opfuzz::detail
