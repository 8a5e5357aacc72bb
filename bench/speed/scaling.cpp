// The ratios that involve no peer's case loop: sweeps, jobs, size, drivers and compile time.

#include <fmt/format.h>

#include "peers.h"
#include "timing.h"

namespace speed {
namespace {

const std::string kCheck = kOpfuzz + "check " + kSpeedKernels + "--dtype f32 ";

void compare_sweeps() {
  const double before = own_cpu_seconds();
  if (sweep_exp_by_hand() > 0) throw opfuzz::Error("exp fails the hand-written sweep");
  const double theirs = own_cpu_seconds() - before;
  const double ours =
      cost_of(kOpfuzz + "sweep " + kSpeedKernels + "--op exp --dtype f32 --jobs 1").cpu_seconds;
  fmt::print("all f32 inputs of exp: libm loop {:.1f} s, opfuzz {:.1f} s, speed-up {:.2f}\n",
             theirs, ours, theirs / ours);
}

void compare_jobs() {
  const std::string command = kCheck + "--op swiglu --cases 600000 --jobs ";
  const double one = cost_of(command + "1").seconds;
  fmt::print("two jobs: speed-up {:.2f}\n", one / cost_of(command + "2").seconds);
}

void compare_sizes() {
  for (const auto& [op, operands] : {std::pair{"swiglu", 3}, std::pair{"softmax", 2}}) {
    for (const int64_t elements : {16'000'000, 160'000'000}) {
      const opfuzz::test::Scratch folder;
      const Cost cost = cost_of(
          fmt::format("{}--op {} --cases 6 --jobs 1 --timeout 60s --elements {}:{} --json report",
                      kCheck, op, elements, elements + elements / 100),
          folder);
      const double judged =
          nlohmann::json::parse(opfuzz::test::read_text(folder / "report"))["elements"];
      fmt::print(
          "{} of {} elements: {:.2f} ns each, memory {:.2f} times the operands\n", op,
          opfuzz::grouped(elements), 1e9 * cost.cpu_seconds / judged,
          static_cast<double>(cost.peak_bytes) / static_cast<double>(4 * operands * elements));
    }
  }
}

void compare_drivers() {
  const double command = cost_of(kCheck + "--op swiglu --cases 200000 --jobs 1").cpu_seconds;
  const double test =
      cost_of("RC_PARAMS=max_success=200000 '" SPEED_TESTS "' --gtest_filter=speed.swiglu/f32")
          .cpu_seconds;
  fmt::print("GoogleTest: {:.2f} times the command's time\n", test / command);
}

void time_compilation() {
  const Cost cost = cost_of("'" COMPILER "' -std=c++20 -O2 -c -I '" OPFUZZ_SOURCE_DIR
                            "/include' -I '" OPFUZZ_BINARY_DIR "/generated' '" OPFUZZ_SOURCE_DIR
                            "/examples/quickstart/kernel_tests.cpp'");
  fmt::print("a one-kernel test file compiles in {:.1f} s\n", cost.cpu_seconds);
}

}  // namespace

void measure_scaling() {
  compare_sweeps();
  compare_jobs();
  compare_sizes();
  compare_drivers();
  time_compilation();
}

}  // namespace speed
