#include "timing.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "core/stopwatch.h"

namespace speed {
namespace {

double cpu_seconds(const rusage& usage) {
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

}  // namespace

Cost cost_of(const std::string& command, const opfuzz::test::Scratch& folder, int status) {
  const std::string script =
      fmt::format("cd {} && exec >output 2>&1 && {}", opfuzz::shell_word(folder / ""), command);
  const opfuzz::Stopwatch stopwatch;
  const pid_t child = fork();
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", script.c_str(), nullptr));
  int result = 0;
  rusage usage{};
  wait4(child, &result, 0, &usage);
  if (!WIFEXITED(result) || WEXITSTATUS(result) != status)
    throw opfuzz::Error(command + "\n" + opfuzz::test::read_text(folder / "output"));
  return {cpu_seconds(usage), stopwatch.seconds(), int64_t{usage.ru_maxrss} * 1024};
}

double own_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return cpu_seconds(usage);
}

std::string range_text(const opfuzz::ElementRange& elements) {
  return fmt::format("{}:{}", elements.min, elements.max);
}

void print_sorted(const opfuzz::TextRow& heading, size_t word_columns,
                  std::vector<std::pair<double, opfuzz::TextRow>> results) {
  std::ranges::sort(results);
  std::vector<opfuzz::TextRow> rows{heading};
  for (const auto& result : results) rows.push_back(result.second);
  const std::string alignment =
      std::string(word_columns, 'l') + std::string(heading.size() - word_columns, 'r');
  fmt::print("{}", opfuzz::text_table(rows, alignment));
}

}  // namespace speed
