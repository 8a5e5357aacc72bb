// An ordinary libFuzzer target over the registered kernels.

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "frontends/kernels/environment.h"
#include "frontends/kernels/registry.h"
#include "properties/campaigns/fuzz_target.h"
#include "reports/forms.h"

namespace {

/// libFuzzer reads this section as coverage, which guides it even through uninstrumented kernels.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] opfuzz::FuzzSignals signals;

using opfuzz::shell_word;
using opfuzz::detail::companions;
using opfuzz::detail::project;

/// The start of a command line for the plugin that holds these same kernels.
std::string command_on_plugin(const char* subcommand) {
  return shell_word(companions.command) + " " + subcommand + " " + shell_word(companions.plugin);
}

opfuzz::TargetFilter filter_from_environment() {
  using opfuzz::detail::if_set;
  opfuzz::TargetFilter filter;
  if_set("OPFUZZ_KERNEL", [&](const std::string& names) { filter.kernels = {names}; });
  if_set("OPFUZZ_DTYPE", [&](const std::string& names) { filter.dtypes = {names}; });
  return filter;
}

opfuzz::FuzzTarget& fuzz_target() {
  static opfuzz::FuzzTarget target(
      opfuzz::detail::registered_library(), filter_from_environment(),
      {.corpus = project.findings,
       .replay_command = [](const opfuzz::Target& failed, const std::filesystem::path& path) {
         return command_on_plugin("replay") + " " + shell_word(path.string()) + " --kernel " +
                shell_word(failed.kernel);
       }});
  return target;
}

std::string advice;
std::array<struct sigaction, NSIG> earlier_handlers;

void give_advice() { std::ignore = write(STDERR_FILENO, advice.data(), advice.size()); }

/// Speaks before libFuzzer's handlers, which are in place by the first input.
bool advise_on_signals() {
  const opfuzz::TargetFilter filter = filter_from_environment();
  advice = "\nopfuzz: to make a shrunk case of the crash-* file named below, run\n  " +
           command_on_plugin("fuzz");
  for (const std::string& names : filter.kernels) advice += " --kernel " + shell_word(names);
  for (const std::string& names : filter.dtypes) advice += " --dtype " + shell_word(names);
  advice += " --convert FILE\n\n";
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

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): sanitizers name these.
extern "C" [[gnu::weak]] void __asan_on_error() { give_advice(); }
// Left alone, these two print their reports and carry on.
extern "C" [[gnu::weak]] const char* __ubsan_default_options() { return "halt_on_error=1"; }
extern "C" [[gnu::weak]] const char* __tsan_default_options() { return "halt_on_error=1"; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void opfuzz::detail::register_kernel(const KernelEntry& entry) { add_kernel(entry); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  [[maybe_unused]] static const bool kIsWatching = advise_on_signals();
  try {
    const std::optional<opfuzz::Finding> finding = fuzz_target().run({data, size}, signals);
    if (!finding) return 0;
    std::fputs(opfuzz::finding_text(*finding).c_str(), stderr);
    advice.clear();  // The case is shrunk and saved already.
    std::abort();
  } catch (const opfuzz::Error& error) {
    std::fprintf(stderr, "opfuzz: %s\n", error.what());
    std::_Exit(2);
  }
}
