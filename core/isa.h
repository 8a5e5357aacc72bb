#pragma once

#include <string>
#include <vector>

namespace opfuzz {

// The vectorised code is one source, built into a module for each instruction set. The best one
// that the processor runs is loaded at first use, unless OPFUZZ_ISA names another.

/// The instruction sets that this processor runs, best first.
std::vector<std::string> supported_isas();
const std::string& active_isa();

/// An `extern "C"` function of the active module.
void* isa_symbol(const char* name);

/// The folder that holds the opfuzz library.
std::string library_folder();

}  // namespace opfuzz

#define OPFUZZ_ISA_EXPORT extern "C" __attribute__((visibility("default")))

/// The active module's version of a function declared with OPFUZZ_ISA_EXPORT.
#define OPFUZZ_ISA_FUNCTION(name)                                                        \
  ([] {                                                                                  \
    static const auto function = reinterpret_cast<decltype(&(name))>(isa_symbol(#name)); \
    return function;                                                                     \
  }())
