#pragma once

#include <opfuzz/properties/execution/kernel_library.h>
#include <opfuzz/properties/fuzzing/fuzz_engine.h>
#include <opfuzz/properties/search.h>

namespace opfuzz {

/// Whether a supervisor started this process as its worker.
bool is_worker_process();

/// Loads the kernels, and serves the supervisor until it goes away.
[[noreturn]] void serve_as_worker(const std::function<KernelLibrary()>& load,
                                  const SearchDriver& driver = {}, FuzzEngine engine = {});

}  // namespace opfuzz
