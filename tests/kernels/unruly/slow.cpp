// Kernels that could keep a run from ending, or outlive it.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <random>

#include "negate.h"

namespace {

bool exists(const char* file) { return access(file, F_OK) == 0; }
void touch(const char* file) { mkdir(file, S_IRWXU); }

[[noreturn]] void block() {
  while (true) pause();
}

[[maybe_unused]] const bool kHasLoaded = [] {
  if (is_asked_for("slow start")) sleep(3);
  if (exists("it is broken")) std::abort();
  return true;
}();

}  // namespace

OPFUZZ_TEST(hangs_at_501, neg, f32)(Input x, Output y) {
  static int calls = 0;
  if (++calls == 501) block();
  negate(x, y);
};

OPFUZZ_TEST(hangs_at_random, neg, f32)(Input x, Output y) {
  static std::random_device device;
  if (device() % 100 == 0) block();
  negate(x, y);
};

OPFUZZ_TEST(hangs_once, neg, f32)(Input x, Output y) {
  if (mkdir("it has hung", S_IRWXU) == 0) block();
  negate(x, y);
};

// Its one long call leaves time to suspend the run in the middle of it.
OPFUZZ_TEST(waits_for_test, neg, f32)(Input x, Output y) {
  if (!exists("go on")) {
    std::FILE* file = std::fopen("worker.tmp", "w");
    std::fprintf(file, "%d\n", getpid());
    std::fclose(file);
    std::rename("worker.tmp", "worker");
  }
  while (!exists("go on")) usleep(1000);
  negate(x, y);
};

OPFUZZ_TEST(takes_50ms, neg, f32)(Input x, Output y) {
  usleep(50'000);
  negate(x, y);
  if (is_asked_for("wrong") && y.size() > 16 && y.size() % 8 == 7) y[y.size() - 1] = 5;
};

OPFUZZ_TEST(crashes, neg, f32)(Input x, Output y) {
  if (y.size() > 16 && y.size() % 8 == 7) {
    if (is_asked_for("for good")) touch("it is broken");
    std::raise(SIGSEGV);
  }
  negate(x, y);
};

// Once its failure has begun to shrink, it blocks on the next small case.
OPFUZZ_TEST(stalls_the_shrinker, neg, f32)(Input x, Output y) {
  if (y.size() > 16) touch(exists("has failed") && y.size() < 24 ? "has shrunk" : "has failed");
  if (y.size() <= 16 && exists("has shrunk")) {
    touch("is stalled");
    block();
  }
  if (y.size() > 16 && is_asked_for("crash")) std::raise(SIGSEGV);
  negate(x, y);
  if (y.size() > 16) y[0] = y[0] == 5 ? 6 : 5;
};

// Each child adds its number to a file. One in two leaves the worker's process group.
OPFUZZ_TEST(forks, neg, f32)(Input x, Output y) {
  static int calls = 0;
  if (++calls <= 4) {
    const pid_t child = fork();
    if (child == 0) {
      if (calls % 2 == 0 && is_asked_for("daemon")) setsid();
      sleep(100);
      _exit(0);
    }
    std::FILE* file = std::fopen("children", "a");
    std::fprintf(file, "%d\n", child);
    std::fclose(file);
  }
  if (calls == 5) touch("has forked");
  negate(x, y);
};
