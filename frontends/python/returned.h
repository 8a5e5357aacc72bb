#pragma once

#include "bindings.h"
#include "execution/invocation.h"

namespace opfuzz::python {

/// The tensors that one kernel instance has returned. They are kept alive, so that a later one can
/// share their memory only if the kernel reuses a buffer.
class ReturnedTensors {
 public:
  /// Checks a call's results, which are Result tuples of _frameworks/base.py, and copies them to
  /// its outputs. Throws KernelFault.
  void take(const Invocation& invocation, const nb::list& results);

 private:
  struct Tensor {
    nb::object owner;
    Heartbeat::Region region;
  };

  void check_aliasing(const Invocation& invocation, size_t output, Heartbeat::Region region) const;

  std::vector<Tensor> tensors_;
};

}  // namespace opfuzz::python
