#pragma once

#include <cstdint>

namespace opfuzz {

/// Asks LeakSanitizer, in a program that has it, whether a kernel has leaked. Left alone, it looks
/// only when a program exits, which a worker never does and which would name no case.
class LeakCheck {
 public:
  LeakCheck();

  void before_kernel() {
    if (is_active_) growth_ -= heap_bytes();
  }
  void after_kernel() {
    if (is_active_) growth_ += heap_bytes();
  }
  /// For when an instance has been released. A search for leaks takes milliseconds, so it is made
  /// only if the kernel has left the heap larger.
  void abort_if_leaked();

 private:
  static int64_t heap_bytes();

  bool is_active_;
  int64_t growth_ = 0;
};

}  // namespace opfuzz
