#pragma once

#include <memory>

#include "execution/child_process.h"
#include "execution/kernel_library.h"
#include "model/manifest.h"
#include "properties/workers/worker.h"

namespace opfuzz {

/// A set of kernels, and the means to run them.
struct Host {
  Manifest manifest;
  std::function<std::unique_ptr<Worker>()> new_worker;

  /// A plugin, by path or bundled name. Unless `in_process`, only workers load it: they are
  /// `program`, or the plugin's own `.worker`, started with the path as the only argument.
  static Host for_plugin(const std::string& name_or_path, bool in_process,
                         const std::string& program = own_executable());
  /// Runs the kernels in this process.
  static Host for_library(const KernelLibrary& library);
};

}  // namespace opfuzz
