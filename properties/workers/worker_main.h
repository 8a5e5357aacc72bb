#pragma once

#include <csignal>

#include "execution/kernel_library.h"
#include "properties/search/search.h"
#include "properties/workers/fuzz_engine.h"

namespace opfuzz {

/// Ctrl-C, and what a scheduler sends to a whole job. They are the supervisor's to handle, and must
/// not look like a worker's crash.
inline constexpr std::array kStopSignals{SIGINT, SIGTERM};

/// Whether a supervisor started this process as its worker.
bool is_worker_process();

/// Loads the kernels, and serves the supervisor until it goes away.
[[noreturn]] void serve_as_worker(const std::function<KernelLibrary()>& load,
                                  const SearchDriver& driver = {}, FuzzEngine engine = {});

}  // namespace opfuzz
