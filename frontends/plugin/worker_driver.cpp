// The worker for a plugin that needs a sanitizer's runtime in its program.

#include <cstdio>

#include "frontends/libfuzzer/libfuzzer_engine.h"
#include "properties/workers/worker_main.h"

int main(int argc, char** argv) {
  using namespace opfuzz;
  if (is_worker_process() && argc == 2)
    serve_as_worker([&] { return KernelLibrary::load(argv[1]); }, {}, linked_fuzz_engine());
  std::fputs("The opfuzz command starts this program. Run opfuzz on the plugin beside it.\n",
             stderr);
  return 2;
}
