#pragma once

#include <deque>
#include <map>

#include "execution/arena.h"
#include "execution/execution.h"
#include "execution/heartbeat.h"
#include "execution/kernel_library.h"
#include "execution/leak_check.h"

namespace opfuzz {

/// Runs kernels in this process, on guarded and poisoned memory. A crash is not survived.
///
/// Each kernel keeps the floating-point modes that it sets from one call to the next, as it would
/// in a real program. opfuzz itself, and the other kernels, never see them.
class LocalExecutor : public Executor {
 public:
  explicit LocalExecutor(KernelLibrary library, Heartbeat* heartbeat = nullptr);

  void execute(const Target& target, const Case& c, Run run, Execution& execution) override;

 private:
  template <class Action>
  void in_kernel(const Action& action);
  void use_modes_of(const Target& target);
  void place(const Target& target, const Call& call, Run run);
  opfuzz_status invoke(const Target& target, const Call& call, Run run, void** state);
  std::string given_reason() const;
  std::optional<Failure> collect(const Signature& signature, const Call& call,
                                 std::vector<Elements>& outputs);

  KernelLibrary library_;
  /// By kernel, type and result type.
  std::map<std::tuple<std::string, DType, DType>, femode_t, std::less<>> modes_by_target_;
  femode_t* modes_ = nullptr;
  LeakCheck leaks_;
  Heartbeat own_heartbeat_;
  Heartbeat* heartbeat_;
  std::deque<Arena> arenas_;
  std::vector<Arena*> placed_;  ///< For each slot.
  std::vector<DLTensor> tensors_;
  /// Copies, so that a kernel that writes to a shape cannot change the case.
  std::vector<std::array<Dims, 2>> geometry_;
  std::vector<Attribute> attribute_values_;
  std::vector<opfuzz_attribute> attributes_;
  std::vector<opfuzz_shape> inferred_;
  std::array<char, 1024> message_{};

  Elements scratch_;
  GuardedMemory guarded_;
  Call packed_;
  std::vector<const char*> type_names_;
};

}  // namespace opfuzz
