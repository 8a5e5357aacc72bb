#pragma once

#include <opfuzz/plugin.h>

#include "execution/arena.h"
#include "execution/execution.h"
#include "execution/guarded_memory.h"
#include "execution/heartbeat.h"

namespace opfuzz {

/// One call of a kernel. A plugin sees only the opfuzz_call. The rest serves a front end that hands
/// the call on to another language, and checks what comes back.
struct Invocation : opfuzz_call {
  const Target& target;
  const Call& call;  ///< With packed types as their bytes.
  Poison poison;
  /// Where each slot lies. Null for an absent input.
  std::span<Arena* const> arenas;
  Heartbeat& heartbeat;
  GuardedMemory& memory;
};

/// Thrown by such a front end, for a fault that it has seen itself.
struct KernelFault {
  Failure failure;
};

/// Thrown by it for a call that a simulator, such as Triton's interpreter, would take too long
/// over.
struct TooSlow {
  std::string reason;
};

/// Thrown by it when the kernel cannot be tested at all, as when an import fails. It ends the
/// target's run, and is never a finding.
class SetUpError : public Error {
 public:
  using Error::Error;
};

}  // namespace opfuzz
