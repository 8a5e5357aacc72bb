#pragma once

// A worker's side of a campaign.

#include "properties/workers/fuzz_engine.h"
#include "properties/workers/wire.h"

namespace opfuzz {

/// Checks the engine's inputs on one target. The engine never returns, so this answers the first
/// request and all later ones from inside it: at a failure, or when a request's budget is spent.
[[noreturn]] void serve_fuzzing(FuzzEngine engine, std::vector<std::string> flags,
                                const Target& target, SearchRequest request, Worker& worker,
                                RecentInputs& recent);

}  // namespace opfuzz
