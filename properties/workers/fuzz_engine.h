#pragma once

#include <functional>

#include "properties/search/fuzz_signals.h"

namespace opfuzz {

/// libFuzzer, which a program links and the library does not.
struct FuzzEngine {
  /// The mutants of a failed input mostly fail alike, and those of a costly one are costly too.
  enum class Trial : uint8_t { failed, costly, cheap };
  using Test = std::function<Trial(std::span<const uint8_t> input, FuzzSignals& signals)>;

  /// Takes libFuzzer's flags, and does not return. Null in a program that has no libFuzzer.
  void (*run)(std::vector<std::string> flags, const Test& test) = nullptr;
};

}  // namespace opfuzz
