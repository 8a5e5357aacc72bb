#include "execution/leak_check.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers name these.
extern "C" {
[[gnu::weak]] int __lsan_do_recoverable_leak_check();
[[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace opfuzz {
namespace {

/// A pointer left in one of the kernel's dead frames would make its block look reachable.
[[gnu::noinline]] void clear_dead_frames() {
  std::array<char, 32768> frames;
  explicit_bzero(frames.data(), frames.size());
}

}  // namespace

LeakCheck::LeakCheck()
    : is_active_(__lsan_do_recoverable_leak_check != nullptr &&
                 __sanitizer_get_current_allocated_bytes != nullptr) {}

int64_t LeakCheck::heap_bytes() {
  return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
}

void LeakCheck::abort_if_leaked() {
  if (std::exchange(growth_, 0) <= 0) return;
  clear_dead_frames();
  // The sanitizer has printed its report, and would repeat it for every later case.
  if (__lsan_do_recoverable_leak_check() != 0) std::abort();
}

}  // namespace opfuzz
