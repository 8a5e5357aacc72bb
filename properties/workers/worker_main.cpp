#include "properties/workers/worker_main.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "model/manifest.h"
#include "properties/workers/fuzz_loop.h"
#include "properties/workers/wire.h"

namespace opfuzz {
namespace {

SharedState* shared_state = nullptr;
struct sigaction earlier_handler{};

/// Notes the address, and lets the access fault again for whoever was there before: a sanitizer,
/// or the default action.
void note_fault(int signal, siginfo_t* info, void* /*context*/) {
  sigaction(signal, &earlier_handler, nullptr);
  if (info->si_code > 0) {
    shared_state->heartbeat.fault_address = reinterpret_cast<uintptr_t>(info->si_addr);
  } else {
    raise(signal);
  }
}

/// A handler that does nothing, since SIG_IGN would pass to the programs that a kernel starts.
void leave_to_supervisor(int /*signal*/) {}

void become_ordinary_process() {
  for (const int signal : kStopSignals) std::signal(signal, SIG_DFL);
  close(kSocketDescriptor);
}

void prepare_process() {
  // A fork server's worker is between parents now, and has only its lifeline: see ChildProcess.
  if (is_worker_process()) prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : kStopSignals) std::signal(signal, leave_to_supervisor);
  pthread_atfork(nullptr, nullptr, become_ordinary_process);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Returning large blocks to the system would cost page faults on every large case.
  constexpr int kKeptBytes = 256 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 8);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  unsetenv(kWorkerVariable);
  fcntl(kSocketDescriptor, F_SETFD, FD_CLOEXEC);
  shared_state = static_cast<SharedState*>(
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, kMemoryDescriptor, 0));
  close(kMemoryDescriptor);
}

void watch_for_faults() {
  struct sigaction handler{};
  handler.sa_sigaction = note_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

Message answer(Message& message, const Manifest& manifest, Worker& worker, FuzzEngine engine) {
  Request request{};
  std::string kernel;
  std::string types;
  message.read(request, kernel, types);
  const auto target = std::ranges::find_if(manifest.targets, [&](const Target& candidate) {
    return candidate.kernel == kernel && candidate.type_label() == types;
  });
  if (target == manifest.targets.end()) throw Error("the plugin's manifest changed during the run");
  if (request == Request::execute) {
    Case c;
    Run run;
    message.read(c, run);
    Execution execution;
    worker.execute(*target, c, run, execution);
    return Message::of(Reply::done, execution);
  }
  SearchRequest search;
  std::string numerics;
  std::vector<std::string> flags;
  message.read(search, numerics, flags);
  Target judged = *target;
  judged.numerics = parse_numerics(numerics);
  if (request == Request::fuzz)
    serve_fuzzing(engine, flags, judged, search, worker, shared_state->recent_inputs);
  if (request == Request::sweep) return Message::of(Reply::done, worker.sweep(judged, search));
  return Message::of(Reply::done, worker.search(judged, search));
}

}  // namespace

bool is_worker_process() { return std::getenv(kWorkerVariable) != nullptr; }

void serve_as_worker(const std::function<KernelLibrary()>& load, const SearchDriver& driver,
                     FuzzEngine engine) {
  prepare_process();
  try {
    const KernelLibrary library = load();
    InProcessWorker worker(library, driver, shared_state);
    const Manifest manifest = Manifest::parse(library.manifest, library.origin);
    watch_for_faults();
    Message::of(Reply::done, library.origin, library.manifest, defined_names())
        .send(kSocketDescriptor);
    for (Message message; message.receive(kSocketDescriptor);) {
      answer(message, manifest, worker, engine).send(kSocketDescriptor);
    }
  } catch (const Error& error) {
    Message::of(Reply::error, std::string(error.what())).send(kSocketDescriptor);
  }
  _exit(0);
}

}  // namespace opfuzz
