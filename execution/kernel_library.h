#pragma once

#include <fenv.h>  // NOLINT(modernize-deprecated-headers): femode_t is not in <cfenv>.
#include <opfuzz/plugin.h>

#include <string>

namespace opfuzz {

/// The entry points of plugin.h, from a shared library or from this program.
struct KernelLibrary {
  std::string origin;  ///< What messages call its manifest.
  std::string manifest;
  opfuzz_status (*run)(const opfuzz_call*) = nullptr;
  void (*release)(void*) = nullptr;
  /// The floating-point modes that loading left, as `-ffast-math` does. Kernels start in these,
  /// and opfuzz runs in the default ones.
  femode_t modes = take_modes();

  /// Returns the thread's modes, and resets them.
  static femode_t take_modes();

  /// Throws an Error that names the cause. The library stays loaded.
  static KernelLibrary load(const std::string& path);
};

/// The path of a plugin that is given as a path or as a bundled name. Throws Error.
std::string find_plugin(const std::string& name_or_path);

}  // namespace opfuzz
