#pragma once

#include "core/text_table.h"
#include "generators/case.h"
#include "support/programs.h"

namespace speed {

struct Cost {
  double cpu_seconds;
  double seconds;
  int64_t peak_bytes;  ///< Of the largest process.
};

/// Runs a shell command in a folder. Throws unless it ends with this status.
Cost cost_of(const std::string& command, const opfuzz::test::Scratch& folder = {}, int status = 0);

/// The processor time that this process has used.
double own_cpu_seconds();

std::string range_text(const opfuzz::ElementRange& elements);

/// Prints rows in the order of their keys, under a heading whose first columns hold words.
void print_sorted(const opfuzz::TextRow& heading, size_t word_columns,
                  std::vector<std::pair<double, opfuzz::TextRow>> results);

inline const std::string kOpfuzz = "'" OPFUZZ_BINARY_DIR "/bin/opfuzz' ";
inline const std::string kSpeedKernels = "'" SPEED_KERNELS "' ";

// The benchmarks. An empty name stands for every operator.
void compare_with_peers(const std::string& only);
void time_operators(const std::string& only);
void measure_scaling();
void time_commands();

}  // namespace speed
