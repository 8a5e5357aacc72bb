#pragma once

#include <list>

#include "bindings.h"
#include "execution/invocation.h"

namespace opfuzz::python {

/// Poisoned and guarded memory for the tensors that a kernel allocates.
class Allocations {
 public:
  /// Returns a memoryview of the elements and their margins, and the index of the first element in
  /// it. The block is in use while anything refers to that memoryview. Returns None if too many
  /// are.
  nb::object allocate(const Invocation& invocation, DType dtype, int64_t elements);

  /// After a call. It covers blocks that the kernel has kept from earlier calls, and those that it
  /// has dropped in this one.
  std::optional<Failure> check();

 private:
  struct Block {
    Operand operand;
    Arena arena;
    nb::object memory;
    bool is_watched = false;

    bool is_held() const { return memory.is_valid() && Py_REFCNT(memory.ptr()) > 1; }
  };

  void look_at(Block& block);

  std::list<Block> blocks_;
  std::optional<Failure> failure_;
};

}  // namespace opfuzz::python
