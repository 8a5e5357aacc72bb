#include <fmt/format.h>
#include <opfuzz/oracles/numerics_keys.h>
#include <opfuzz/properties/execution/sanitizer_report.h>
#include <opfuzz/properties/execution/worker_process.h>
#include <opfuzz/properties/stopwatch.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace opfuzz {
namespace {

constexpr double kLoadSeconds = 60;
/// How long opfuzz's own code may stay silent before a kernel is blamed for wedging it.
constexpr double kIdleSeconds = 900;
constexpr off_t kMostKeptOutput = 1 << 20;

SharedState* map_state(const Descriptor& memory) {
  void* address = MAP_FAILED;
  if (ftruncate(memory.get(), sizeof(SharedState)) == 0) {
    address =
        mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  }
  if (address == MAP_FAILED) throw Error("cannot map memory to share with a worker");
  return new (address) SharedState;
}

/// A sanitizer takes the last value of each option, so the user's own come last.
std::string with_defaults(const char* variable, const char* defaults) {
  const char* given = std::getenv(variable);
  return fmt::format("{}={}:{}", variable, defaults, given != nullptr ? given : "");
}

}  // namespace

WorkerProcess::WorkerProcess(Command command)
    : command_(std::move(command)),
      memory_(memfd_create("opfuzz-state", MFD_CLOEXEC), "memory to share with a worker"),
      state_(map_state(memory_)) {
  command_.environment.push_back(fmt::format("{}=1", kWorkerVariable));
  // Left alone, UBSan prints its report and carries on.
  command_.environment.push_back(
      with_defaults("UBSAN_OPTIONS", "halt_on_error=1:print_stacktrace=1"));
  command_.environment.push_back(with_defaults("ASAN_OPTIONS", "print_legend=0"));
}

WorkerProcess::~WorkerProcess() {
  child_.reset();
  munmap(state_, sizeof(SharedState));
}

void WorkerProcess::start() {
  if (child_) return;
  has_run_kernels_ = false;
  state_->recent_inputs.count = 0;
  state_->heartbeat.beats = 0;
  state_->heartbeat.fault_address = 0;
  {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_.emplace(ends[0], "a socket for a worker");
    const Descriptor theirs(ends[1], "a socket for a worker");
    child_.emplace(command_, std::vector<std::pair<int, int>>{{theirs.get(), kSocketDescriptor},
                                                              {memory_.get(), kMemoryDescriptor}});
  }
  Message reply;
  if (const std::optional<Failure> failure =
          await(reply, std::max(kLoadSeconds, timeout_seconds))) {
    throw Error(std::string(trimmed(
        fmt::format("the kernels did not load: {}\n{}", failure->message, failure->printed))));
  }
  reply.read(greeting_.origin, greeting_.manifest, greeting_.operators);
}

std::optional<Failure> WorkerProcess::await(Message& reply, double idle_seconds) {
  const int poll_milliseconds = static_cast<int>(std::clamp(timeout_seconds * 250, 1.0, 100.0));
  Failure failure{.kind = FailureKind::crash};
  uint64_t beats = state_->heartbeat.beats;
  Stopwatch silence;
  for (pollfd socket{socket_->get(), POLLIN, 0};
       poll(&socket, 1, poll_milliseconds) <= 0 && !child_->has_ended();) {
    child_->drop_output(kMostKeptOutput);
    if (std::exchange(beats, state_->heartbeat.beats) != beats) silence = {};
    const double limit = beats % 2 == 1 ? timeout_seconds : idle_seconds;
    if (silence.seconds() <= limit) continue;
    failure = {.kind = FailureKind::hang,
               .message = fmt::format("did not return within {:g} s", limit)};
    child_->kill();
  }
  pollfd socket{socket_->get(), POLLIN, 0};
  if (failure.kind == FailureKind::crash && poll(&socket, 1, 0) > 0 &&
      reply.receive(socket_->get())) {
    Reply status{};
    reply.read(status);
    if (status == Reply::done) return std::nullopt;
    std::string cause;
    reply.read(cause);
    child_.reset();
    throw Error(cause);
  }
  if (failure.kind == FailureKind::crash) failure.message = child_->wait();
  failure.call = state_->heartbeat.call;
  failure.printed = child_->output();
  if (const auto report = find_sanitizer_report(child_->output(kMostKeptOutput));
      report && failure.kind == FailureKind::crash) {
    failure.message = report->summary;
    failure.printed = report->text;
  }
  child_.reset();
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

void WorkerProcess::execute(const Target& target, const Case& c, int64_t run,
                            Execution& execution) {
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
