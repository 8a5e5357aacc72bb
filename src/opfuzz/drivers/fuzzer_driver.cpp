// An ordinary libFuzzer target over the registered kernels.

#include <opfuzz/drivers/registry.h>
#include <opfuzz/properties/fuzzing/fuzz_target.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace {

/// libFuzzer reads this section as coverage, which guides it even through uninstrumented kernels.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] opfuzz::FuzzSignals signals;

opfuzz::FuzzTarget& fuzz_target() {
  static opfuzz::FuzzTarget target(opfuzz::detail::registered_library(),
                                   opfuzz::detail::project.findings);
  return target;
}

std::string advice;
std::array<struct sigaction, NSIG> earlier_handlers;

void give_advice() { std::ignore = write(STDERR_FILENO, advice.data(), advice.size()); }

/// Speaks before libFuzzer's handlers, which are in place by the first input.
bool advise_on_signals() {
  advice = std::string("\nopfuzz: to make a shrunk case of the crash-* file named below, run\n") +
           "  opfuzz fuzz " + opfuzz::detail::project.name + "_plugin.so --convert FILE\n\n";
  struct sigaction handler{};
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  handler.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    give_advice();
    const struct sigaction& earlier = earlier_handlers[signal];
    sigaction(signal, &earlier, nullptr);
    if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, context);
    raise(signal);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE})
    sigaction(signal, &handler, &earlier_handlers[signal]);
  return true;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ASan names it.
extern "C" [[gnu::weak]] void __asan_on_error() { give_advice(); }

void opfuzz::detail::register_kernel(const KernelEntry& entry) { add_kernel(entry); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  [[maybe_unused]] static const bool kIsWatching = advise_on_signals();
  try {
    const std::optional<std::string> report = fuzz_target().run({data, size}, signals);
    if (!report) return 0;
    std::fputs(report->c_str(), stderr);
    advice.clear();  // The case is shrunk and saved already.
    std::abort();
  } catch (const opfuzz::Error& error) {
    std::fprintf(stderr, "opfuzz: %s\n", error.what());
    std::_Exit(2);
  }
}
