#pragma once

#include <opfuzz/core/elements.h>

#include "core/isa.h"

namespace opfuzz {

/// A rule for any number of values. Element i depends only on `key` and i.
struct Distribution {
  enum class Kind : uint8_t {
    uniform,      ///< From `low` up to `high`.
    log_uniform,  ///< Each binade from `low` up to `high`, both positive, is equally likely.
    distinct,     ///< `low` plus a shuffled count, times `high`.
    bits,         ///< Every bit pattern, and the fields below are ignored.
  };
  Kind kind = Kind::uniform;
  double low = 0;
  double high = 1;
  bool whole = false;  ///< Rounds down to a whole number.
  double scale = 1;    ///< Then multiplies,
  double offset = 0;   ///< and adds.
  double negated = 0;  ///< The share whose sign is then flipped.
  double zeroed = 0;   ///< The share that becomes zero.
  double min = 0;      ///< The result is clamped to these.
  double max = 0;
  uint64_t key = 0;
};

/// Gives the same bits with every instruction set.
OPFUZZ_ISA_EXPORT void opfuzz_fill(const Distribution& distribution, Elements& values);

}  // namespace opfuzz
