#include "run_session.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "command_line.h"
#include "core/durations.h"
#include "core/files.h"
#include "reports/forms.h"
#include "reports/progress_monitor.h"

namespace opfuzz::cli {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Unlike CLI11's conversion, this neither wraps a negative number nor reads 010 as octal.
template <class Integer>
Integer parse_whole(std::string_view text, Integer min, Integer max) {
  text = trimmed(text);
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < min || value > max) {
    throw Error(fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
  }
  return value;
}

ElementRange parse_elements(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) throw Error("expected MIN:MAX");
  const auto min = parse_whole<int64_t>(text.substr(0, colon), 0, kMaxCaseElements / 4);
  return {min, parse_whole(text.substr(colon + 1), std::max<int64_t>(min, 1), kMaxCaseElements)};
}

Shard parse_shard(std::string_view text) {
  constexpr int64_t kMostShards = 1'000'000;
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) throw Error("expected I/N, such as 1/4");
  const auto count = parse_whole<int64_t>(text.substr(slash + 1), 1, kMostShards);
  return {parse_whole<int64_t>(text.substr(0, slash), 1, count) - 1, count};
}

void print_finding(std::string_view text) {
  const bool has_colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  const size_t headline = text.find('\n');
  fmt::print("{}{}{}{}\n", has_colour ? "\x1b[1;31m" : "", text.substr(0, headline),
             has_colour ? "\x1b[0m" : "", text.substr(headline));
}

}  // namespace

void add_parsed(CLI::App& command, const std::string& name, const char* placeholder,
                const char* help, const std::function<void(const std::string&)>& parse) {
  const auto blame = [=](const std::string& text) {
    try {
      parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  command.add_option_function<std::string>(name, blame, help)->type_name(placeholder);
}

uint64_t parse_unsigned(std::string_view text, uint64_t min, uint64_t max) {
  return parse_whole(text, min, max);
}

void flush_output() {
  if (std::fflush(stdout) != 0)
    throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
}

void print_messages(std::string_view prefix, const std::vector<std::string>& messages) {
  flush_output();
  for (const std::string& message : messages)
    fmt::print(stderr, "{}: {}\n", prefix, printable(message));
}

void ReportOutput::add_options(CLI::App& command) {
  command.add_option("--json", json_path_, "Also write the report here")->type_name("FILE");
  command.add_option("--junit", junit_path_, "Also write it as JUnit XML")->type_name("FILE");
  command.add_option("--html", html_path_, "Also write it as one web page")->type_name("FILE");
  command.add_flag("--coverage", shows_coverage_, "Show the classes of case that never ran");
}

int ReportOutput::deliver(Report& report) const {
  const auto write = [&](const std::string& path, std::string (*form)(const Report&)) {
    try {
      if (!path.empty()) write_file(path, form(report));
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  };
  write(html_path_, report_html);
  write(junit_path_, report_junit);
  write(json_path_, report_json);
  if (caller().takes_report()) {
    caller().take(report, shows_coverage_);
    return report.exit_status();
  }
  for (const std::string& text : findings_by_cause(report)) print_finding(text);
  fmt::print("{}", text_after_findings(report, shows_coverage_));
  print_messages("note", report.all_notes());
  print_messages("opfuzz", report.all_errors());
  return report.exit_status();
}

RunSession::RunSession(CLI::App& command) : command_name_(command.get_name()) {
  constexpr int kMostJobs = 4096;
  options.jobs = usable_cores();
  selection.add_plugin_options(command);
  selection.add_profile_options(command);
  add_parsed(command, "--timeout", "DURATION",
             "The longest that one kernel call may take (default 10s)",
             [this](const std::string& text) {
               options.timeout_seconds = parse_duration(text);
               selection.timeout = text;
             });
  add_parsed(command, "--shrink-time", "DURATION",
             "The cap on the time of shrinking one failure (default 12s)",
             [this](const std::string& text) { options.shrink_seconds = parse_duration(text); });
  add_parsed(command, "--jobs", "N", "Workers (default: one for each core)",
             [this](const std::string& text) { options.jobs = parse_whole(text, 1, kMostJobs); });
  add_parsed(command, "--corpus", "DIR", "Where cases are kept (default opfuzz-corpus)",
             [this](const std::string& text) {
               options.corpus = text;
               has_own_corpus_ = true;
             });
  command.add_option("--expected", expected_path_, "Known findings, which do not fail the run")
      ->type_name("FILE");
  output_.add_options(command);
  command.add_flag("--in-process", selection.in_process,
                   "Run kernels in this process, for a debugger");
}

void RunSession::add_search_options(CLI::App& command) {
  selection.filter.includes_counterparts = true;
  add_parsed(command, "--seed", "N", "The same seed gives the same cases (default 0)",
             [this](const std::string& text) {
               options.seed = parse_whole<uint64_t>(text, 0, UINT64_MAX);
             });
  add_parsed(command, "--cases", "N",
             "Cases for each kernel and type (default: a fixed amount of work, in 10s at most)",
             [this](const std::string& text) {
               options.cases = parse_whole<int64_t>(text, 1, INT64_MAX);
             });
  add_parsed(command, "--time", "DURATION",
             "The search time of the whole run, such as 10s; shrinking comes on top",
             [this](const std::string& text) { options.seconds = parse_duration(text); });
  add_parsed(command, "--elements", "MIN:MAX", "The size of a case's largest operand",
             [this](const std::string& text) { options.elements = parse_elements(text); });
  add_shard_option(command);
}

void RunSession::add_shard_option(CLI::App& command) {
  add_parsed(command, "--shard", "I/N", "Run only the Ith of N equal parts, counted from 1",
             [this](const std::string& text) { options.shard = parse_shard(text); });
}

std::string RunSession::settings(const Host& host) const {
  std::string kernels;
  for (const Target& target : host.manifest.targets) {
    kernels += target.kernel + " " + target.type_label();
    for (const NumericsLine& line : changed_lines(target.numerics)) kernels += line.text();
  }
  return fmt::format("{}, cases {}, elements {}:{}, kernels and arithmetic {:x}", command_name_,
                     options.cases ? std::to_string(*options.cases) : "not given",
                     options.elements.min, options.elements.max, stable_hash(kernels));
}

int RunSession::run(const std::function<Report(const Host&, const RunOptions&)>& make) {
  const Host host = selection.open();
  if (selection.in_process) options.jobs = 1;
  options.replay_command = [this](const Target& target, const std::filesystem::path& path) {
    return selection.replay_command(target, path);
  };
  std::vector<std::string> notes;
  if (!expected_path_.empty())
    options.expectations = read_expectations(expected_path_, host.manifest, notes);
  // A later merge may name the folder, whether or not anything is found. Saving reports any fault.
  std::error_code ignored;
  if (has_own_corpus_) std::filesystem::create_directories(options.corpus, ignored);
  ProgressMonitor monitor;
  options.progress = &monitor.progress();
  Report report = make(host, options);
  options.progress = nullptr;
  report.timeline = monitor.finish();
  report.timeline.push_back({report.seconds, report.total().cases, std::ssize(report.findings)});
  report.shard = options.shard;
  report.settings = settings(host);
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  caller().complete(host, report);
  return output_.deliver(report);
}

}  // namespace opfuzz::cli
