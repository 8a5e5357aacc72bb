#pragma once

#include <deque>

#include "execution/arena.h"
#include "execution/execution.h"

namespace opfuzz {

/// The memory that a kernel's instance asks for through `opfuzz_call::allocate`.
class GuardedMemory {
 public:
  /// Null if there is none left.
  void* allocate(size_t bytes, size_t alignment, Poison poison, int64_t over_read_bytes);
  std::optional<Failure> find_stray_write() const;
  /// Takes all of it back, for the next instance.
  void reset() { used_ = 0; }

 private:
  struct Piece {
    Operand operand;
    Arena arena;
  };

  std::deque<Piece> pieces_;
  size_t used_ = 0;
};

}  // namespace opfuzz
