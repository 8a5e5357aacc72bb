#pragma once

#include <opfuzz/properties/fuzzing/fuzz_engine.h>

namespace opfuzz {

/// The libFuzzer that this program links, with opfuzz's mutations.
FuzzEngine linked_fuzz_engine();

}  // namespace opfuzz
