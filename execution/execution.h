#pragma once

#include <opfuzz/model/target.h>

namespace opfuzz {

enum class FailureKind : uint8_t {
  mismatch,
  unwritten,  ///< An output element still holds its poison.
  input_modified,
  out_of_bounds,  ///< A write into a gap, or beside an operand.
  wrong_shape,
  wrong_type,     ///< A kernel returned no tensor, or one of another type or on another device.
  aliasing,       ///< A returned tensor shares memory with an input or another result.
  inaccurate,     ///< Each value is within its interval, but their RMS error is too large.
  not_invariant,  ///< Bits differ where the kernel declares that they do not.
  unbalanced,  ///< Each gradient is valid, but ties got more or less than the whole between them.
  error,       ///< The kernel reported failure on valid input.
  crash,       ///< Also an abort, an exit, a sanitizer's report or an access to a guard page.
  hang,
};

inline constexpr std::array<std::string_view, 13> kFailureNames{
    "mismatch", "unwritten",  "input_modified", "out_of_bounds", "wrong_shape", "wrong_type",
    "aliasing", "inaccurate", "not_invariant",  "unbalanced",    "error",       "crash",
    "hang"};

constexpr std::string_view name_of(FailureKind kind) {
  return kFailureNames[static_cast<size_t>(kind)];
}
constexpr bool is_wrong_value(FailureKind kind) { return kind <= FailureKind::unwritten; }

struct Failure {
  FailureKind kind = FailureKind::mismatch;
  size_t call = 0;
  size_t output = 0;  ///< These two name the first wrong value.
  int64_t position = -1;
  std::string message;
  std::string printed;  ///< A traceback, or what a worker wrote before it died.
  bool is_from_sanitizer = false;
};

/// A call that gave no result, and is no failure either.
struct Refusal {
  enum Kind : uint8_t {
    declined,   ///< The kernel does not take this call.
    skipped,    ///< This machine cannot run the kernel.
    no_memory,  ///< opfuzz could not lay the operands out, so the kernel was never asked.
    kKinds,
  };
  Kind kind = declined;
  std::string reason;
  /// Declined for a simulator's sake, and not by the kernel, so it is left out of the share of
  /// elements that a pass needs.
  bool is_too_slow = false;
};

/// One of the runs of a case. They differ only in the poison, which is what memory holds where no
/// value has been put.
struct Run {
  int64_t number = 0;  ///< Odd runs use the other poison.
  /// This operand alone gets the other poison, which shows whether the kernel reads it.
  int64_t flipped_slot = -1;
};

/// What one run of a case did, before any value is judged.
struct Execution {
  /// For each call that succeeded, its outputs. A refusal or a failure ends the run.
  std::vector<std::vector<Elements>> outputs;
  std::optional<Failure> failure;
  std::optional<Refusal> refusal;
};

/// Runs kernels, in this process or in another.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Makes the case's calls once, on a new kernel instance.
  virtual void execute(const Target& target, const Case& c, Run run, Execution& execution) = 0;
};

/// What memory holds where no value has been put. Inputs and outputs differ, so that a gap that is
/// copied shows, and the NaN is a signalling one, so that arithmetic on it changes its bits.
uint64_t poison_bits(DType dtype, Poison poison, bool is_input);

inline Poison poison_of(const Call& call, int64_t run) {
  return (call.poison == Poison::nan) == (run % 2 == 0) ? Poison::nan : Poison::number;
}

}  // namespace opfuzz
