#pragma once

#include "properties/workers/fuzz_engine.h"

namespace opfuzz {

/// The libFuzzer that this program links, with opfuzz's mutations.
FuzzEngine linked_fuzz_engine();

}  // namespace opfuzz
