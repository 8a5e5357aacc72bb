#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "execution/fork_server.h"

namespace opfuzz {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Throws an Error with the cause if `number` is the -1 of a failed call.
  Descriptor(int number, const char* purpose);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

struct Command {
  std::vector<std::string> arguments;
  /// "NAME=value" sets a variable, and a bare "NAME" removes it.
  std::vector<std::string> environment;
  /// If there is one, it starts the process, and the two lists are not used.
  std::shared_ptr<ForkServer> server{};
};

/// Readies this process to supervise others. Call it before anything is opened.
void prepare_to_supervise();

/// A running program, whose output is kept. It is killed when this goes away, or when this process
/// does, and so is every process that it has started.
class ChildProcess {
 public:
  ChildProcess(const Command& command, DescriptorMap descriptors);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  bool has_ended();
  /// By a signal, or by a debugger.
  bool is_suspended() const;
  /// Waits for it, and says how it ended: "Segmentation fault", or "exited with status 3".
  std::string wait();
  void kill();

  /// The last of what it has written to its standard output and error.
  std::string output(off_t most_bytes = 6000) const;
  /// Forgets its output, if there is more than this many bytes of it.
  void drop_output(off_t above = 0) const;

 private:
  void kill_strays() const;

  Descriptor output_;
  /// The writing end of a pipe. When it closes, the system kills the child's process group.
  std::optional<Descriptor> lifeline_;
  /// An entry of the child's environment, by which its descendants are known.
  std::string marker_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// The path of the running program.
std::string own_executable();

}  // namespace opfuzz
