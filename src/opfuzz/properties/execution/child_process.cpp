#include <fcntl.h>
#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>
#include <opfuzz/properties/execution/child_process.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

namespace opfuzz {
namespace {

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

}  // namespace

Descriptor::Descriptor(int number, const char* purpose) : number_(number) {
  if (number < 0) throw Error(fmt::format("cannot create {}: {}", purpose, std::strerror(errno)));
}

Descriptor::~Descriptor() { close(number_); }

ChildProcess::ChildProcess(const Command& command,
                           const std::vector<std::pair<int, int>>& descriptors)
    : output_(memfd_create("opfuzz-output", MFD_CLOEXEC), "a worker's output") {
  fcntl(output_.get(), F_SETFL, O_APPEND);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDERR_FILENO);
  for (const auto& [ours, theirs] : descriptors)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = changed_environment(command.environment);
  const int error = posix_spawn(&id_, arguments[0].c_str(), &actions, nullptr,
                                pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw Error(fmt::format("cannot start {}: {}", arguments[0], std::strerror(error)));
}

bool ChildProcess::has_ended() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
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
  if (!status_) ::kill(id_, SIGKILL);
  wait();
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
