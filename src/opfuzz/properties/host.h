#pragma once

#include <opfuzz/properties/manifest.h>
#include <opfuzz/properties/worker.h>

#include <memory>

namespace opfuzz {

/// A set of kernels, and the means to run them.
struct Host {
  Manifest manifest;
  std::function<std::unique_ptr<Worker>()> new_worker;

  /// A plugin, by path or bundled name. Unless `in_process`, only workers load it: they are this
  /// program, started again with the path as its only argument.
  static Host for_plugin(const std::string& name_or_path, bool in_process);
};

}  // namespace opfuzz
