#include "properties/workers/host.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/files.h"
#include "properties/workers/worker_process.h"

namespace opfuzz {
namespace {

/// The program that opfuzz_add_plugin puts beside a plugin that has sanitizers.
std::optional<std::string> own_worker(const std::string& plugin) {
  const std::filesystem::path worker = std::filesystem::path(plugin).replace_extension(".worker");
  std::error_code missing;
  return exists(worker, missing) ? std::optional(worker.string()) : std::nullopt;
}

/// These sanitizers end a program that loads them late, so that is refused beforehand.
KernelLibrary load_here(const std::string& plugin, const char* reason) {
  const std::string bytes = own_worker(plugin) ? read_file(plugin, UINTMAX_MAX) : "";
  for (const auto& [symbol, sanitizer] :
       {std::pair("__asan_init", "AddressSanitizer"), {"__tsan_init", "ThreadSanitizer"}}) {
    if (bytes.find(symbol) == std::string::npos || dlsym(RTLD_DEFAULT, symbol) != nullptr) continue;
    throw Error(fmt::format("{} uses {}, and {}. Put the sanitizer's shared library in LD_PRELOAD",
                            plugin, sanitizer, reason));
  }
  return KernelLibrary::load(plugin);
}

}  // namespace

Host Host::for_library(const KernelLibrary& library) {
  return {Manifest::parse(library.manifest, library.origin),
          [library] { return std::make_unique<InProcessWorker>(library); }};
}

Host Host::for_plugin(const std::string& name_or_path, bool in_process,
                      const std::string& program) {
  const std::string path = find_plugin(name_or_path);
  if (path.ends_with(".py"))
    throw Error(
        fmt::format("{} needs the opfuzz command that comes with the Python package", path));
  if (in_process) return for_library(load_here(path, "--in-process loads it into opfuzz itself"));
  const Command command{{own_worker(path).value_or(program), path}, {}};
  WorkerProcess probe(command);
  probe.start();
  const WorkerProcess::Greeting& greeting = probe.greeting();
  // The plugin defines operators or encodings of its own, which the supervisor needs too.
  if (greeting.names != defined_names())
    load_here(path, "opfuzz itself must load the operators or encodings that it defines");
  return {Manifest::parse(greeting.manifest, greeting.origin),
          [command] { return std::make_unique<WorkerProcess>(command); }};
}

}  // namespace opfuzz
