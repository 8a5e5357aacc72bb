#include "execution/fork_server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <span>
#include <utility>

namespace opfuzz {
namespace {

constexpr size_t kMostDescriptors = 8;
/// Above every number that a child gets a descriptor under.
constexpr int kSpareDescriptors = 200;

struct Request {
  size_t count = 0;
  std::array<int, kMostDescriptors> numbers{};
  std::array<char, 64> variable{};
};

/// A request, with its descriptors as ancillary data: see cmsg(3).
struct Envelope {
  Request request;
  iovec body{&request, sizeof request};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr header{.msg_iov = &body,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};

  std::span<int> descriptors() {
    return {reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&header))), request.count};
  }
};

/// Forks a process that leads its own group and whose parent has exited. That hands it to the
/// supervisor, as the nearest subreaper, which can then wait for it. Returns 0 in that process, and
/// elsewhere its id or minus the errno.
///
/// The short-lived parent comes from vfork, since copying PyTorch's page tables twice would double
/// the cost. POSIX would not let it call fork. On Linux it simply borrows this thread's memory,
/// and fork leaves every lock in that as it found it.
[[gnu::noinline]] pid_t fork_orphan(const std::function<pid_t()>& fork_worker) {
  volatile pid_t worker = 0;
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  const pid_t parent = vfork();
  if (parent == 0) {
    const pid_t id = fork_worker();
    worker = id < 0 ? -errno : id;
    if (id >= 0) setpgid(id, 0);
    if (id == 0) return 0;
    _exit(0);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  if (parent < 0) return -errno;
  TEMP_FAILURE_RETRY(waitpid(parent, nullptr, 0));
  return worker != 0 ? worker : -ECHILD;
}

void become_worker(Envelope& envelope) {
  // Out of the way first, since one may have arrived under the number that another is meant for.
  for (int& descriptor : envelope.descriptors()) {
    const int arrived = std::exchange(descriptor, fcntl(descriptor, F_DUPFD, kSpareDescriptors));
    close(arrived);
  }
  const int nothing = open("/dev/null", O_RDONLY);
  dup2(nothing, STDIN_FILENO);
  close(nothing);
  for (size_t i = 0; i < envelope.request.count; ++i) {
    dup2(envelope.descriptors()[i], envelope.request.numbers[i]);
    close(envelope.descriptors()[i]);
  }
  putenv(strdup(envelope.request.variable.data()));
}

}  // namespace

pid_t ForkServer::start(const DescriptorMap& descriptors, const std::string& variable) {
  Envelope envelope;
  envelope.request.count = descriptors.size();
  variable.copy(envelope.request.variable.data(), envelope.request.variable.size() - 1);
  const size_t bytes = descriptors.size() * sizeof(int);
  envelope.header.msg_controllen = CMSG_SPACE(bytes);
  *CMSG_FIRSTHDR(&envelope.header) = {
      .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  for (size_t i = 0; i < descriptors.size(); ++i)
    std::tie(envelope.descriptors()[i], envelope.request.numbers.at(i)) = descriptors[i];

  const std::scoped_lock lock(mutex_);
  pid_t reply = 0;  // Or minus the errno of a fork that failed.
  if (TEMP_FAILURE_RETRY(sendmsg(socket_, &envelope.header, MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(recv(socket_, &reply, sizeof reply, 0)) <= 0 || reply == 0) {
    throw Error("the process that starts workers has ended");
  }
  if (reply < 0) throw Error(fmt::format("cannot start a worker: {}", std::strerror(-reply)));
  return reply;
}

void serve_forks(int socket, const std::function<pid_t()>& fork_worker) {
  while (true) {
    Envelope envelope;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &envelope.header, 0)) <= 0) _exit(0);
    const pid_t reply = fork_orphan(fork_worker);
    if (reply == 0) {
      close(socket);
      return become_worker(envelope);
    }
    for (const int descriptor : envelope.descriptors()) close(descriptor);
    send(socket, &reply, sizeof reply, MSG_NOSIGNAL);
  }
}

}  // namespace opfuzz
