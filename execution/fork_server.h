#pragma once

// Workers that are copies of a process which has done the slow part of starting, such as importing
// PyTorch. Each still becomes the supervisor's own child.

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace opfuzz {

/// Pairs each of our descriptors with the number that a child gets it under.
using DescriptorMap = std::vector<std::pair<int, int>>;

/// The supervisor's end.
class ForkServer {
 public:
  /// `socket` is a SOCK_SEQPACKET one that leads to `serve_forks`. The caller closes it.
  explicit ForkServer(int socket) : socket_(socket) {}

  /// Starts a process that leads its own group, with `variable` ("NAME=value") in its environment.
  /// Throws Error. This process must have called `prepare_to_supervise`.
  pid_t start(const DescriptorMap& descriptors, const std::string& variable);

 private:
  int socket_;
  std::mutex mutex_;
};

/// The other end. It returns in each new process, and exits once the socket closes. `fork_worker`
/// is fork(2), with whatever the language's runtime needs around it.
void serve_forks(int socket, const std::function<pid_t()>& fork_worker);

}  // namespace opfuzz
