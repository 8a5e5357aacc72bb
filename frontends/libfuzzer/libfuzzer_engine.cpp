// libFuzzer as a worker's engine.
//
// libFuzzer places a compared constant by looking for the other operand's bytes in the input. An
// extent that is compared as 64 bits is a 16-bit field there, so it is never found. This file takes
// over the hooks for constants, and writes them as fields.

#include "frontends/libfuzzer/libfuzzer_engine.h"

#include <cstring>
#include <utility>

#include "properties/workers/recent_inputs.h"

extern "C" {
[[gnu::weak]] int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const uint8_t*, size_t));
[[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);
}

namespace opfuzz {
namespace {

[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] FuzzSignals signals;
const FuzzEngine::Test* current_test = nullptr;
/// What kernels have compared with, by hash. A kernel's threads may race here, which only loses
/// one.
std::array<uint64_t, 256> constants;
/// Those of them that a value has equalled.
decltype(constants) met_constants;
/// An input that met a comparison which none had met before. It is one step from the next, but
/// looks like any other to libFuzzer.
struct Foothold {
  std::vector<uint8_t> input;
  std::optional<size_t> counter;  ///< The comparison's, if it is with a large constant.
};
std::vector<Foothold> frontier;
bool has_met_another = false;
std::optional<size_t> newly_met_counter;
uint64_t runs = 0;
std::array<uint64_t, FuzzSignals().size()> last_run_to_meet;

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters)
__attribute__((no_sanitize("thread"))) void note_comparison(uint64_t constant, uint64_t value,
                                                            const void* site) {
  constexpr uint64_t kLargestCommon = 8;
  constexpr uintptr_t kPageSize = 4096;
  // Meeting one of several conditions is progress, even if no branch depends on it alone.
  if (constant == value) {
    const uintptr_t place = reinterpret_cast<uintptr_t>(site) % kPageSize;
    const size_t counter = Choices::mix(constant * kPageSize + place) % signals.size();
    signals[counter] = 1;
    if (std::exchange(last_run_to_meet[counter], runs) == 0) {
      has_met_another = true;
      if (constant > kLargestCommon) newly_met_counter = counter;
    }
  }
  if (constant <= kLargestCommon) return;
  const size_t slot = Choices::mix(constant) % constants.size();
  constants[slot] = constant;
  if (constant == value) met_constants[slot] = constant;
}

void randomise(Choices& choices, std::span<uint8_t> bytes) {
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(choices.bits(1));
}

/// Shapes and attributes come first, and many cases use no more than the first bytes.
int64_t draw_reach(Choices& choices) { return choices.pick<int64_t>({32, 64, 128, INT64_MAX}); }

/// Mostly one that no value has equalled yet. An uninstrumented kernel compares with none.
std::optional<uint64_t> pick_constant(Choices& choices) {
  decltype(constants) known;
  int64_t count = 0;
  for (bool takes_met = choices.percent(30); count == 0; takes_met = true) {
    for (size_t slot = 0; slot < constants.size(); ++slot) {
      if (constants[slot] != 0 && (takes_met || constants[slot] != met_constants[slot]))
        known[count++] = constants[slot];
    }
    if (takes_met && count == 0) return std::nullopt;
  }
  const uint64_t constant = known[choices.below(count)];
  return choices.percent(15) ? constant + choices.pick<uint64_t>({1, UINT64_MAX}) : constant;
}

void write_constant(Choices& choices, uint64_t constant, std::span<uint8_t> input) {
  // A small number is most often an extent, and those are drawn first.
  constexpr int64_t kShapeBytes = 32;
  const size_t width = constant > UINT32_MAX ? 8 : (constant > UINT16_MAX ? 4 : 2);
  const int64_t reach = width == 2 && choices.percent(70) ? kShapeBytes : draw_reach(choices);
  std::span<uint8_t> field = input.subspan(choices.below(std::min(reach, std::ssize(input))));
  // Generators take a number as it stands after a draw that succeeds half of the time.
  constexpr uint8_t kLuckyDraw = 99;
  if (choices.percent(80)) {
    field[0] = kLuckyDraw;
    field = field.subspan(1);
  }
  std::memcpy(field.data(), &constant, std::min(width, field.size()));
}

/// Mostly leaves the other fields where they are, so that a small change makes a similar case.
void mutate(Choices& choices, std::span<uint8_t> input) {
  if (!frontier.empty() && choices.percent(60)) {
    const auto age = choices.log_between(1, std::ssize(frontier));
    const std::vector<uint8_t>& start = frontier.end()[-age].input;
    std::copy_n(start.begin(), std::min(start.size(), input.size()), input.begin());
  }
  const int64_t reach = std::min(draw_reach(choices), std::ssize(input));
  const std::span<uint8_t> rest = input.subspan(choices.below(reach));
  switch (choices.weighted({5, 10, 15, 45, 25})) {
    case 0: return randomise(choices, input);
    case 1: return randomise(choices, rest);
    case 2: LLVMFuzzerMutate(input.data(), reach, reach); return;
    case 3:
      if (const auto constant = pick_constant(choices))
        return write_constant(choices, *constant, input);
      [[fallthrough]];
    default:
      return randomise(choices, rest.first(std::min(choices.between(1, 2), std::ssize(rest))));
  }
}

int test_input(const uint8_t* data, size_t size) {
  ++runs;
  has_met_another = false;
  newly_met_counter.reset();
  const FuzzEngine::Trial trial = (*current_test)({data, size}, signals);
  if (trial == FuzzEngine::Trial::failed) return -1;
  // A foothold drifts, since the first way to meet a comparison may rule the next one out.
  for (Foothold& foothold : frontier) {
    if (trial == FuzzEngine::Trial::cheap && foothold.counter &&
        last_run_to_meet[*foothold.counter] == runs)
      foothold.input.assign(data, data + size);
  }
  if (has_met_another) frontier.push_back({{data, data + size}, newly_met_counter});
  return 0;
}

void run(std::vector<std::string> flags, const FuzzEngine::Test& test) {
  // The supervisor sees to crashes, hangs and saved cases.
  for (const char* signal :
       {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
    flags.push_back(std::string("-handle_") + signal + "=0");
  flags.insert(flags.begin(),
               {"opfuzz", "-timeout=0", "-rss_limit_mb=0", "-detect_leaks=0", "-verbosity=0",
                "-print_funcs=0", "-exact_artifact_path=/dev/null", "-reduce_inputs=0",
                "-mutate_depth=1", "-max_len=" + std::to_string(RecentInputs::kMostBytes)});
  std::vector<char*> pointers(flags.size() + 1);
  for (size_t i = 0; i < flags.size(); ++i) pointers[i] = flags[i].data();
  int argc = static_cast<int>(flags.size());
  char** argv = pointers.data();
  current_test = &test;
  LLVMFuzzerRunDriver(&argc, &argv, test_input);
}

}  // namespace

FuzzEngine linked_fuzz_engine() { return {LLVMFuzzerRunDriver != nullptr ? run : nullptr}; }

}  // namespace opfuzz

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): Clang names these.
extern "C" {

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  opfuzz::Choices choices(seed);
  const std::span input(data, most);
  opfuzz::randomise(choices, input.subspan(std::min(size, most)));
  opfuzz::mutate(choices, input);
  return most;
}

void __sanitizer_cov_trace_const_cmp1(uint8_t constant, uint8_t value) {
  opfuzz::note_comparison(constant, value, __builtin_return_address(0));
}
void __sanitizer_cov_trace_const_cmp2(uint16_t constant, uint16_t value) {
  opfuzz::note_comparison(constant, value, __builtin_return_address(0));
}
void __sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value) {
  opfuzz::note_comparison(constant, value, __builtin_return_address(0));
}
void __sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value) {
  opfuzz::note_comparison(constant, value, __builtin_return_address(0));
}
/// The table holds the number of labels, their width, and then the labels.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t* table) {
  for (const uint64_t label : std::span(table + 2, table[0]))
    opfuzz::note_comparison(label, value, __builtin_return_address(0));
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
