#pragma once

// The opfuzz command as a function, for its own program and for Python.

#include "properties/findings/report.h"
#include "properties/workers/host.h"

namespace opfuzz::cli {

/// What differs between those who run the command.
class Caller {
 public:
  Caller() = default;
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  virtual ~Caller() = default;

  virtual Host open(const std::string& plugin, bool in_process) {
    return Host::for_plugin(plugin, in_process);
  }
  /// The words that run this command again.
  virtual std::vector<std::string> program() const { return {own_executable()}; }
  /// May add to a run's report before it is written.
  virtual void complete(const Host& /*host*/, Report& /*report*/) {}
  /// Whether it is a program, which gets the report and any mistake in its arguments, and not a
  /// person, for whom those are printed.
  virtual bool takes_report() const { return false; }
  virtual void take(const Report& /*report*/, bool /*shows_coverage*/) {}
};

/// The caller of the command that is running.
Caller& caller();

/// `arguments` follow the program's name. Returns the exit status.
int run_command(std::vector<std::string> arguments, Caller& by);

}  // namespace opfuzz::cli
