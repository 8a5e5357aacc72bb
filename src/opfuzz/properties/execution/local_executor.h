#pragma once

#include <opfuzz/properties/execution/arena.h>
#include <opfuzz/properties/execution/execution.h>
#include <opfuzz/properties/execution/heartbeat.h>
#include <opfuzz/properties/execution/kernel_library.h>

#include <deque>

namespace opfuzz {

/// Runs kernels in this process, on guarded and poisoned memory. A crash is not survived.
/// Between calls the floating-point modes are the default ones, whatever a kernel left behind.
class LocalExecutor : public Executor {
 public:
  explicit LocalExecutor(KernelLibrary library, Heartbeat* heartbeat = nullptr);

  void execute(const Target& target, const Case& c, int64_t run, Execution& execution) override;

 private:
  template <class Action>
  void in_kernel(const Action& action);
  void place(const Target& target, const Call& call, Poison poison);
  opfuzz_status invoke(const Target& target, const Call& call, void** state);
  std::optional<Failure> collect(const Signature& signature, const Call& call,
                                 std::vector<Elements>& outputs);

  KernelLibrary library_;
  Heartbeat own_heartbeat_;
  Heartbeat* heartbeat_;
  std::deque<Arena> arenas_;
  std::vector<DLTensor> tensors_;
  /// Copies, so that a kernel that writes to a shape cannot change the case.
  std::vector<std::array<Dims, 2>> geometry_;
  std::vector<Attribute> attribute_values_;
  std::vector<opfuzz_attribute> attributes_;
  std::vector<opfuzz_shape> inferred_;
  std::array<char, 1024> message_{};
  Elements scratch_;
};

}  // namespace opfuzz
