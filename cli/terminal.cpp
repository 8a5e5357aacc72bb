#include "terminal.h"

#include <fmt/format.h>
#include <opfuzz/properties/execution/worker_main.h>
#include <opfuzz/properties/reports/text_table.h>
#include <opfuzz/properties/stopwatch.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>

namespace opfuzz::cli {
namespace {

RunProgress* interruptible = nullptr;

/// A second Ctrl-C ends the program at once. What it has found is saved by then. SIGTERM often
/// comes twice, to the process and to its group.
void ask_to_stop(int signal) {
  interruptible->stop = true;
  if (signal == SIGINT) std::signal(signal, SIG_DFL);
}

/// Halves its rate as a run goes on, so that a timeline stays short.
void record(std::vector<Milestone>& timeline, const Milestone& now) {
  constexpr size_t kMostMilestones = 200;
  if (!timeline.empty() && now.seconds - timeline.back().seconds < now.seconds / kMostMilestones)
    return;
  timeline.push_back(now);
  if (timeline.size() < kMostMilestones) return;
  for (size_t i = 0; i < kMostMilestones / 2; ++i) timeline[i] = timeline[2 * i + 1];
  timeline.resize(kMostMilestones / 2);
}

void paint(const std::stop_token& stop, const RunProgress& progress,
           std::vector<Milestone>& timeline) {
  const bool is_shown = isatty(STDERR_FILENO) != 0;
  const Stopwatch stopwatch;
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  while (!never.wait_for(lock, stop, std::chrono::milliseconds(100),
                         [&] { return stop.stop_requested(); })) {
    record(timeline, {stopwatch.seconds(), progress.cases, progress.findings});
    if (!is_shown) continue;
    const int64_t planned = progress.planned_cases;
    const std::string done =
        planned > 0 ? fmt::format("{}%", 100 * progress.cases / planned)
                    : fmt::format("{} of {}", progress.tasks_done.load(), progress.tasks.load());
    fmt::print(stderr, "\r\x1b[K{} done, {} cases, {}, {:.0f} s{}", done, grouped(progress.cases),
               counted(progress.findings, "finding"), stopwatch.seconds(),
               progress.stop ? ", stopping" : "");
  }
  if (is_shown) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace

ProgressLine::ProgressLine() {
  interruptible = &progress_;
  for (const int signal : kStopSignals) std::signal(signal, ask_to_stop);
  painter_ = std::jthread(paint, std::cref(progress_), std::ref(timeline_));
}

std::vector<Milestone> ProgressLine::finish() {
  painter_ = {};
  return timeline_;
}

ProgressLine::~ProgressLine() {
  for (const int signal : kStopSignals) std::signal(signal, SIG_DFL);
}

void print_finding(std::string_view text) {
  const bool has_colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  const size_t headline = text.find('\n');
  fmt::print("{}{}{}{}\n", has_colour ? "\x1b[1;31m" : "", text.substr(0, headline),
             has_colour ? "\x1b[0m" : "", text.substr(headline));
}

}  // namespace opfuzz::cli
