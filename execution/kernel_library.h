#pragma once

#include <fenv.h>  // NOLINT(modernize-deprecated-headers): femode_t is not in <cfenv>.

#include <functional>
#include <string>

#include "execution/invocation.h"

namespace opfuzz {

/// The entry points of plugin.h, from a shared library, this program or Python.
struct KernelLibrary {
  std::string origin;  ///< What messages call its manifest.
  std::string manifest;
  std::function<opfuzz_status(const Invocation*)> run;
  void (*release)(void*) = nullptr;
  /// The floating-point modes that loading left, as `-ffast-math` does. Kernels start in these,
  /// and opfuzz runs in the default ones.
  femode_t modes = take_modes();

  /// Returns the thread's modes, and resets them.
  static femode_t take_modes();

  /// Throws an Error that names the cause. The library stays loaded.
  static KernelLibrary load(const std::string& path);
};

/// The operators and the encodings that this process knows. Loading a plugin may add to them.
std::vector<std::string> defined_names();

/// The path of a plugin that is given as a path or as a bundled name: a shared library, or a Python
/// file. Throws Error.
std::string find_plugin(const std::string& name_or_path);

}  // namespace opfuzz
