#include <opfuzz/properties/host.h>
#include <opfuzz/properties/worker_process.h>

namespace opfuzz {

Host Host::for_plugin(const std::string& name_or_path, bool in_process) {
  const std::string path = find_plugin(name_or_path);
  if (in_process) {
    const KernelLibrary library = KernelLibrary::load(path);
    return {Manifest::parse(library.manifest, library.origin),
            [library] { return std::make_unique<InProcessWorker>(library); }};
  }
  const Command command{{own_executable(), path}, {}};
  WorkerProcess probe(command);
  probe.start();
  const WorkerProcess::Greeting& greeting = probe.greeting();
  // The plugin defines operators of its own, whose formulas the supervisor needs too.
  if (greeting.operators != operator_names()) KernelLibrary::load(path);
  return {Manifest::parse(greeting.manifest, greeting.origin),
          [command] { return std::make_unique<WorkerProcess>(command); }};
}

}  // namespace opfuzz
