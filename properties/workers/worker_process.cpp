#include "properties/workers/worker_process.h"

#include <fmt/format.h>
#include <opfuzz/model/numerics_keys.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "core/stopwatch.h"
#include "execution/sanitizer_report.h"

namespace opfuzz {
namespace {

constexpr double kLoadSeconds = 60;
/// How long opfuzz's own code may stay silent before a kernel is blamed for wedging it.
constexpr double kIdleSeconds = 900;
/// The same for the compilers that one call runs.
constexpr double kCompileSeconds = 900;
/// Shorter compilations come with each new shape, as in JAX, and are a part of the kernel's cost.
constexpr double kLongCompileSeconds = 0.5;
constexpr off_t kMostKeptOutput = 1 << 20;

int new_shared_memory() {
  prepare_to_supervise();
  return memfd_create("opfuzz-state", MFD_CLOEXEC);
}

SharedState* map_state(const Descriptor& memory) {
  void* address = MAP_FAILED;
  if (ftruncate(memory.get(), sizeof(SharedState)) == 0) {
    address =
        mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  }
  if (address == MAP_FAILED) {
    throw Error(fmt::format("cannot map memory to share with a worker: {}{}", std::strerror(errno),
                            errno == EFBIG ? "; raise `ulimit -f`" : ""));
  }
  return new (address) SharedState;
}

/// A sanitizer takes the last value of each option. The user's override the defaults, but a report
/// must end the worker, or the kernel would pass.
std::string sanitizer_options(const char* variable, const char* defaults) {
  const char* given = std::getenv(variable);
  return fmt::format("{}={}:{}:halt_on_error=1", variable, defaults, given != nullptr ? given : "");
}

bool is_readable(const Descriptor& socket, double seconds) {
  pollfd request{socket.get(), POLLIN, 0};
  return poll(&request, 1, static_cast<int>(1000 * seconds)) > 0;
}

}  // namespace

WorkerProcess::WorkerProcess(Command command)
    : command_(std::move(command)),
      memory_(new_shared_memory(), "memory to share with a worker"),
      state_(map_state(memory_)) {
  command_.environment.insert(
      command_.environment.end(),
      {fmt::format("{}=1", kWorkerVariable), sanitizer_options("ASAN_OPTIONS", "print_legend=0"),
       sanitizer_options("UBSAN_OPTIONS", "print_stacktrace=1"),
       sanitizer_options("TSAN_OPTIONS", ""), sanitizer_options("MSAN_OPTIONS", "")});
}

WorkerProcess::~WorkerProcess() {
  child_.reset();
  munmap(state_, sizeof(SharedState));
}

void WorkerProcess::start() {
  throw_if_stopped();
  if (child_) return;
  has_run_kernels_ = false;
  state_->recent_inputs.count = 0;
  state_->heartbeat.beats = 0;
  state_->heartbeat.fault_address = 0;
  state_->heartbeat.is_compiling = false;
  {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_.emplace(ends[0], "a socket for a worker");
    const Descriptor theirs(ends[1], "a socket for a worker");
    child_.emplace(command_, DescriptorMap{{theirs.get(), kSocketDescriptor},
                                           {memory_.get(), kMemoryDescriptor}});
  }
  Message reply;
  if (const std::optional<Failure> failure =
          await(reply, std::max(kLoadSeconds, timeout_seconds))) {
    // A signal to the whole job ends a worker that has not yet set its handlers.
    throw_if_stopped();
    throw Error(std::string(trimmed(
        fmt::format("the kernels did not load: {}\n{}", failure->message, failure->printed))));
  }
  reply.read(greeting_.origin, greeting_.manifest, greeting_.names);
}

void WorkerProcess::throw_if_stopped() {
  if (stop == nullptr || !*stop) return;
  child_.reset();
  throw Interrupted();
}

std::optional<double> WorkerProcess::watch(double idle_seconds) {
  const double interval = std::clamp(timeout_seconds / 4, 0.001, 0.1);
  uint64_t beats = state_->heartbeat.beats;
  double silence = 0;
  double suspension = 0;
  double compiling = 0;
  for (Stopwatch lap; !is_readable(*socket_, interval) && !child_->has_ended();) {
    throw_if_stopped();
    child_->drop_output(kMostKeptOutput);
    // A wait that overran means that this process was suspended, and the worker probably with it.
    const double waited = std::min(std::exchange(lap, {}).seconds(), 2 * interval);
    if (std::exchange(beats, state_->heartbeat.beats) != beats) {
      silence = suspension = compiling = 0;
    } else if (state_->heartbeat.is_compiling && compiling < kCompileSeconds) {
      compiling += waited;
      if (compiling > kLongCompileSeconds) compile_seconds += waited;
    } else {
      (child_->is_suspended() ? suspension : silence) += waited;
    }
    if (suspension > kIdleSeconds) {
      child_.reset();
      throw Error(fmt::format("a worker was suspended for over {:g} s", kIdleSeconds));
    }
    const double limit = beats % 2 == 1 ? timeout_seconds : idle_seconds;
    if (silence <= limit) continue;
    child_->kill();
    return limit;
  }
  return std::nullopt;
}

std::optional<Failure> WorkerProcess::await(Message& reply, double idle_seconds) {
  const std::optional<double> limit = watch(idle_seconds);
  if (!limit && is_readable(*socket_, 0) && reply.receive(socket_->get())) {
    Reply status{};
    reply.read(status);
    if (status == Reply::done) return std::nullopt;
    std::string cause;
    reply.read(cause);
    child_.reset();
    throw Error(cause);
  }
  Failure failure{
      .kind = limit ? FailureKind::hang : FailureKind::crash,
      .call = state_->heartbeat.call,
      .message = limit ? fmt::format("did not return within {:g} s", *limit) : child_->wait(),
      .printed = child_->output()};
  const std::string output = child_->output(kMostKeptOutput);
  child_.reset();
  if (const auto report = limit ? std::nullopt : find_sanitizer_report(output)) {
    failure.message = report->summary;
    failure.printed = report->text;
    failure.is_from_sanitizer = true;
  } else if (output.find("LeakSanitizer has encountered a fatal error") != std::string::npos) {
    throw Error("LeakSanitizer cannot run here:\n" + failure.printed);
  }
  return failure;
}

std::optional<Failure> WorkerProcess::exchange(const Message& request, Message& reply) {
  start();
  has_run_kernels_ = true;
  child_->drop_output();
  request.send(socket_->get());
  return await(reply, std::max(kIdleSeconds, timeout_seconds));
}

void WorkerProcess::place_fault(const Target& target, const Case& c, Failure& failure) const {
  constexpr uintptr_t kNear = uintptr_t{32} << 20;
  const Heartbeat& heartbeat = state_->heartbeat;
  const uintptr_t address = heartbeat.fault_address;
  failure.call = std::min(failure.call, c.calls.size() - 1);
  const Call& call = c.calls[failure.call];
  const size_t count = std::min(heartbeat.operands.size(), call.slots());
  for (size_t slot = 0; slot < count && address != 0; ++slot) {
    const auto [begin, end] = heartbeat.operands[slot];
    const uintptr_t distance = address < begin ? begin - address : address - end;
    if (begin == 0 || distance > kNear) continue;
    failure.message +=
        fmt::format(", touching memory {} {} {}", counted(static_cast<int64_t>(distance), "byte"),
                    address < begin ? "before the start of" : "past the end of",
                    target.op->signature.describe_slot(call, slot));
    return;
  }
}

void WorkerProcess::execute(const Target& target, const Case& c, Run run, Execution& execution) {
  Message reply;
  std::optional<Failure> failure =
      exchange(Message::of(Request::execute, target.kernel, target.type_label(), c, run), reply);
  if (!failure) return reply.read(execution);
  place_fault(target, c, *failure);
  execution = {.failure = std::move(failure)};
}

template <class Result>
Result WorkerProcess::run_cases(Request kind, const Target& target, const SearchRequest& request,
                                const std::vector<std::string>& flags) {
  std::string numerics;
  for (const NumericsLine& line : changed_lines(target.numerics)) numerics += line.text() + "\n";
  state_->progress.index = request.shard.next(request.begin);
  Message reply;
  Result result;
  result.failure = exchange(
      Message::of(kind, target.kernel, target.type_label(), request, numerics, flags), reply);
  if (!result.failure) reply.read(result);
  return result;
}

SearchResult WorkerProcess::search(const Target& target, const SearchRequest& request) {
  return run_cases<SearchResult>(Request::search, target, request);
}

SearchResult WorkerProcess::fuzz(const Target& target, const SearchRequest& request,
                                 const std::vector<std::string>& flags) {
  return run_cases<SearchResult>(Request::fuzz, target, request, flags);
}

SweepResult WorkerProcess::sweep(const Target& target, const SearchRequest& request) {
  return run_cases<SweepResult>(Request::sweep, target, request);
}

}  // namespace opfuzz
