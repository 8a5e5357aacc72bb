#include "reports/progress_monitor.h"

#include <fmt/format.h>
#include <unistd.h>

#include "core/stopwatch.h"
#include "core/text_table.h"

namespace opfuzz {
namespace {

RunProgress* interruptible = nullptr;
std::atomic<int> received_signal = 0;
Stopwatch since_first_signal;

/// Another Ctrl-C, over a second later, ends the program at once. What it has found is saved by
/// then. One signal often comes twice, to the process and to its group.
void ask_to_stop(int signal) {
  if (received_signal.exchange(signal) == 0) since_first_signal = {};
  interruptible->stop = true;
  if (signal != SIGINT || since_first_signal.seconds() < 1) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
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

std::string status_of(const RunProgress& progress, double seconds) {
  const int64_t planned = progress.planned_cases;
  const std::string done =
      planned > 0 ? fmt::format("{}%", 100 * progress.cases / planned)
                  : fmt::format("{} of {}", progress.tasks_done.load(), progress.tasks.load());
  return fmt::format("{} done, {} cases, {}, {:.0f} s{}", done, grouped(progress.cases),
                     counted(progress.findings, "finding"), seconds,
                     progress.stop ? ", stopping" : "");
}

/// Progress that cannot be written is no reason to end a run.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

void ProgressMonitor::paint() {
  // In a log, lines come further apart as the run goes on.
  constexpr double kShortestGap = 5;
  constexpr double kLongestGap = 300;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const Stopwatch stopwatch;
  double next_line = kShortestGap;
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, std::chrono::milliseconds(100), [&] { return is_finished_; })) {
    const double now = stopwatch.seconds();
    record(timeline_, {now, progress_.cases, progress_.findings});
    if (is_terminal) {
      show("\r\x1b[K" + status_of(progress_, now));
    } else if (now >= next_line) {
      show("progress: " + status_of(progress_, now) + "\n");
      next_line = now + std::clamp(now / 5, kShortestGap, kLongestGap);
    }
  }
  if (is_terminal) show("\r\x1b[K");
}

ProgressMonitor::ProgressMonitor() {
  interruptible = &progress_;
  received_signal = 0;
  struct sigaction handler{};
  handler.sa_handler = ask_to_stop;
  handler.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kStopSignals.size(); ++i)
    sigaction(kStopSignals[i], &handler, &earlier_handlers_[i]);
  painter_ = std::thread([this] { paint(); });
}

ProgressMonitor::~ProgressMonitor() {
  finish();
  for (size_t i = 0; i < kStopSignals.size(); ++i)
    sigaction(kStopSignals[i], &earlier_handlers_[i], nullptr);
}

std::vector<Milestone> ProgressMonitor::finish() {
  {
    const std::scoped_lock lock(mutex_);
    is_finished_ = true;
  }
  wake_.notify_one();
  if (painter_.joinable()) painter_.join();
  return timeline_;
}

int ProgressMonitor::stop_signal() { return received_signal; }

}  // namespace opfuzz
