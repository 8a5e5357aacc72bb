#pragma once

// One method's attempt at one fault.

#include <filesystem>

#include "properties/workers/host.h"
#include "zoo/fault.h"

namespace zoo {

struct Attempt {
  std::optional<Case> failing;  ///< As small as the method made it.
  int64_t cases = 0;            ///< Up to and including the first that failed.
  double find_seconds = 0;      ///< Processor time, of the workers too.
  double shrink_seconds = 0;
  bool is_crash = false;
  size_t findings = 0;
  bool is_explained = false;  ///< Whether each finding was put down to arithmetic.
};

/// A fault, with its parameters drawn from a seed, and the plugin that has it.
struct Subject {
  Subject(Fault& of, uint64_t for_seed);

  const Target& target(const std::string& kernel) const;

  const Fault& fault;
  uint64_t seed;
  Host host;
};

/// Ends the worker's process, since only then does its time count.
double processor_seconds(Worker& worker);

/// `opfuzz check` with its default options. Unless `runs_on`, it stops after the first finding,
/// except where that is explained and the fault is at a model's sizes.
Attempt check_with_opfuzz(const Subject& subject, const std::filesystem::path& scratch,
                          bool runs_on);

}  // namespace zoo
