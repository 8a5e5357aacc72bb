#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace opfuzz {

/// What an executor tells its supervisor, through shared memory, at no cost in system calls.
struct Heartbeat {
  struct Region {
    uintptr_t begin = 0;
    uintptr_t end = 0;
  };

  /// Odd while kernel code runs.
  std::atomic<uint64_t> beats{0};
  /// Set by a kernel that is in a compiler, whose time is no part of a hang.
  std::atomic<bool> is_compiling{false};
  size_t call = 0;
  /// The current call's inputs and then its outputs, so that a fault can be placed.
  std::array<Region, 32> operands{};
  uintptr_t fault_address = 0;

  void beat() { beats.store(beats.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
};

}  // namespace opfuzz
