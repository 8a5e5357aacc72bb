// The time of each command, on the demo's kernels.

#include <fmt/format.h>

#include "timing.h"

namespace speed {

void time_commands() {
  // Each has the exit status that it must give. Later ones use the files of earlier ones.
  const std::vector<std::pair<const char*, int>> commands{
      {"--help", 0},
      {"list", 0},
      {"list demo", 0},
      {"profile vulkan --op exp --dtype f16", 0},
      {"check demo --jobs 1 --corpus cases --json whole.json --html whole.html", 1},
      {"check demo --jobs 1 --shard 1/2 --cases 200 --json 1.json", 1},
      {"check demo --jobs 1 --shard 2/2 --cases 200 --json 2.json", 1},
      {"merge 1.json 2.json", 1},
      {"fuzz demo --jobs 1 --cases 200", 1},
      {"replay demo cases --jobs 1", 1},
      {"show cases", 0},
      {"prune cases", 0},
      {"shrink demo $(ls cases/swiglu/* | head -1) --kernel buggy_flush.swiglu", 1},
      {"export demo $(ls cases/swiglu/* | head -1) --kernel buggy_flush.swiglu -o case.cpp", 0},
      {"export demo $(ls cases/swiglu/* | head -1) --kernel buggy_flush.swiglu -o arrays", 0},
      {"compare arrays/gate.npy arrays/gate.npy", 0},
      {"calibrate demo --jobs 1 --kernel buggy_flush.swiglu", 0},
      {"sweep " SPEED_KERNELS " --jobs 1 --op exp --dtype f16", 0},
  };
  const opfuzz::test::Scratch folder;
  std::vector<std::pair<double, opfuzz::TextRow>> results;
  for (const auto& [command, status] : commands) {
    const double seconds = cost_of(kOpfuzz + command, folder, status).seconds;
    results.push_back({-seconds, {command, fmt::format("{:.0f}", 1000 * seconds)}});
  }
  print_sorted({"command", "ms"}, 1, results);
}

}  // namespace speed
