#pragma once

#include "properties/runs/run.h"
#include "selection.h"

namespace opfuzz::cli {

/// Adds an option whose `parse` may throw Error.
void add_parsed(CLI::App& command, const std::string& name, const char* placeholder,
                const char* help, const std::function<void(const std::string&)>& parse);
uint64_t parse_unsigned(std::string_view text, uint64_t min, uint64_t max);

/// Throws Error if standard output cannot be written, as on a full disk.
void flush_output();
/// On standard error, after all that went to standard output.
void print_messages(std::string_view prefix, const std::vector<std::string>& messages);

/// Where a report goes.
class ReportOutput {
 public:
  void add_options(CLI::App& command);
  /// Writes the files, prints the report, and returns the exit status.
  int deliver(Report& report) const;

 private:
  std::string json_path_;
  std::string junit_path_;
  std::string html_path_;
  bool shows_coverage_ = false;
};

/// What the commands that run kernels share: their options, the progress line and the output.
class RunSession {
 public:
  explicit RunSession(CLI::App& command);
  /// Adds --seed, --cases, --time, --elements and --shard.
  void add_search_options(CLI::App& command);
  void add_shard_option(CLI::App& command);

  /// Makes the run, prints its report, and returns the exit status.
  int run(const std::function<Report(const Host&, const RunOptions&)>& make);

  Selection selection;
  RunOptions options;

 private:
  std::string settings(const Host& host) const;

  std::string command_name_;
  std::string expected_path_;
  bool has_own_corpus_ = false;
  ReportOutput output_;
};

}  // namespace opfuzz::cli
