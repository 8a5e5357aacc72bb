#pragma once

#include <memory>

#include "model/manifest.h"
#include "properties/workers/worker.h"

namespace opfuzz {

/// A set of kernels, and the means to run them.
struct Host {
  Manifest manifest;
  std::function<std::unique_ptr<Worker>()> new_worker;

  /// A plugin, by path or bundled name. Unless `in_process`, only workers load it: they are this
  /// program, or the plugin's own `.worker`, started with the path as the only argument.
  static Host for_plugin(const std::string& name_or_path, bool in_process);
};

}  // namespace opfuzz
