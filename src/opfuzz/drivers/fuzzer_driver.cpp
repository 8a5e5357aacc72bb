// An ordinary libFuzzer target over the registered kernels.

#include <opfuzz/drivers/registry.h>
#include <opfuzz/properties/fuzz_target.h>

#include <cstdio>

namespace {

/// libFuzzer reads this section as coverage, which guides it even through uninstrumented kernels.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] opfuzz::FuzzSignals signals;

opfuzz::FuzzTarget& fuzz_target() {
  static opfuzz::FuzzTarget target(opfuzz::detail::registered_library(),
                                   opfuzz::detail::project.findings);
  return target;
}

}  // namespace

void opfuzz::detail::register_kernel(const KernelEntry& entry) { add_kernel(entry); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    const std::optional<std::string> report = fuzz_target().run({data, size}, signals);
    if (!report) return 0;
    std::fputs(report->c_str(), stderr);
    std::abort();
  } catch (const opfuzz::Error& error) {
    std::fprintf(stderr, "opfuzz: %s\n", error.what());
    std::_Exit(2);
  }
}
