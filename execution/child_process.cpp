#include "execution/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace opfuzz {
namespace {

constexpr int kLifelineDescriptor = 197;

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

std::vector<std::string> changed_environment(const std::vector<std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& change : changes) {
    std::erase_if(entries, [&](const std::string& entry) {
      return variable_name(entry) == variable_name(change);
    });
    if (variable_name(change) != change) entries.push_back(change);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

/// Empty if the process has gone. These files have no size, so read_file cannot read them.
std::string process_file(pid_t process, std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

pid_t spawn(Command command, const DescriptorMap& descriptors, const std::string& variable) {
  posix_spawnattr_t own_group;
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [ours, theirs] : descriptors)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  command.environment.push_back(variable);
  std::vector<std::string> environment = changed_environment(command.environment);
  const std::string& program = command.arguments[0];
  pid_t id = 0;
  const int error =
      posix_spawn(&id, program.c_str(), &actions, &own_group, pointers_to(command.arguments).data(),
                  pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&own_group);
  if (error != 0) throw Error(fmt::format("cannot start {}: {}", program, std::strerror(error)));
  return id;
}

std::string new_marker() {
  static std::atomic<int64_t> children = 0;
  return fmt::format("OPFUZZ_PROCESS={}-{}.", getpid(), ++children);
}

}  // namespace

void prepare_to_supervise() {
  // With a standard stream closed, the next file or socket would take its number and its output.
  int spare = 0;
  do {
    spare = open("/dev/null", O_RDWR);
  } while (spare >= 0 && spare <= STDERR_FILENO);
  close(spare);
  // A write past `ulimit -f` then fails with a cause, instead of killing the writer.
  std::signal(SIGXFSZ, SIG_IGN);
  // What a child leaves behind becomes this process's own child, and so can be ended and waited
  // for.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Descriptor::Descriptor(int number, const char* purpose) : number_(number) {
  if (number < 0) throw Error(fmt::format("cannot create {}: {}", purpose, std::strerror(errno)));
}

Descriptor::~Descriptor() { close(number_); }

ChildProcess::ChildProcess(const Command& command, DescriptorMap descriptors)
    : output_(memfd_create("opfuzz-output", MFD_CLOEXEC), "a worker's output"),
      marker_(new_marker()) {
  fcntl(output_.get(), F_SETFL, O_APPEND);
  std::array<int, 2> ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC);
  const Descriptor watched_end(ends[0], "a pipe for a worker");
  lifeline_.emplace(ends[1], "a pipe for a worker");
  descriptors.insert(descriptors.begin(), {{output_.get(), STDOUT_FILENO},
                                           {output_.get(), STDERR_FILENO},
                                           {watched_end.get(), kLifelineDescriptor}});
  id_ = command.server ? command.server->start(descriptors, marker_)
                       : spawn(command, descriptors, marker_);
  // Signal-driven I/O (see fcntl(2)), with SIGKILL as its signal. It works even if we are killed.
  fcntl(watched_end.get(), F_SETOWN, -id_);
  fcntl(watched_end.get(), F_SETSIG, SIGKILL);
  fcntl(watched_end.get(), F_SETFL, O_ASYNC);
}

bool ChildProcess::has_ended() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

bool ChildProcess::is_suspended() const {
  // The state follows the program's name, which is in parentheses and may hold any character.
  const std::string status = process_file(id_, "stat");
  const size_t state = status.rfind(") ") + 2;
  return state < status.size() && (status[state] == 'T' || status[state] == 't');
}

std::string ChildProcess::wait() {
  int status = status_.value_or(0);
  while (!status_ && waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  status_ = status;
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "killed, as happens when memory runs out";
  return fmt::format("{} (SIG{})", sigdescr_np(WTERMSIG(status)), sigabbrev_np(WTERMSIG(status)));
}

void ChildProcess::kill() {
  ::kill(-id_, SIGKILL);
  if (!status_) ::kill(id_, SIGKILL);
  wait();
  while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) continue;
  kill_strays();
}

/// Ends the descendants that have left the child's process group, as a daemon does. Each has become
/// a child of our main thread, and leaves its own children to us in turn.
void ChildProcess::kill_strays() const {
  for (bool has_killed = true; std::exchange(has_killed, false);) {
    std::istringstream children(process_file(getpid(), fmt::format("task/{}/children", getpid())));
    for (pid_t child = 0; children >> child;) {
      if (process_file(child, "environ").find(marker_) == std::string::npos) continue;
      has_killed |= ::kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child;
    }
  }
}

std::string ChildProcess::output(off_t most_bytes) const {
  const off_t size = lseek(output_.get(), 0, SEEK_END);
  std::string text(std::min(size, most_bytes), '\0');
  const ssize_t count = pread(output_.get(), text.data(), text.size(), size - std::ssize(text));
  text.resize(std::max<ssize_t>(count, 0));
  return printable(trimmed(text));
}

void ChildProcess::drop_output(off_t above) const {
  if (lseek(output_.get(), 0, SEEK_END) > above) std::ignore = ftruncate(output_.get(), 0);
}

std::string own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace opfuzz
