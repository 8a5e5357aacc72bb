#include "command_line.h"
#include "frontends/libfuzzer/libfuzzer_engine.h"
#include "properties/workers/worker_main.h"

int main(int argc, char** argv) {
  using namespace opfuzz;
  if (is_worker_process() && argc == 2)
    serve_as_worker([&] { return KernelLibrary::load(argv[1]); }, {}, linked_fuzz_engine());
  prepare_to_supervise();
  cli::Caller person;
  return cli::run_command({argv + 1, argv + argc}, person);
}
