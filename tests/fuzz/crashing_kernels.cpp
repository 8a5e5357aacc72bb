// Built both as a libFuzzer target and as a plugin with no instrumentation.

#include <unistd.h>

#include <csignal>

#include "negate.h"

namespace {

/// What the kernel does on more than four elements, if not a segmentation fault.
std::string_view chosen_fault() {
  const char* fault = std::getenv("PLANTED_FAULT");
  return fault != nullptr ? fault : "";
}

}  // namespace

OPFUZZ_TEST(right, neg, f32)(Input x, Output y) { negate(x, y); };

OPFUZZ_TEST(dies, neg, f32)(Input x, Output y) {
  if (x.rank() == 1 && x.size() > 4 && chosen_fault() != "none") {
    while (chosen_fault() == "hang") pause();
    std::raise(chosen_fault() == "kill" ? SIGKILL : SIGSEGV);
  }
  negate(x, y);
};
