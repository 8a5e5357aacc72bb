#include "command_line.h"

#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"
#include "run_session.h"

namespace opfuzz::cli {
namespace {

Caller* current_caller = nullptr;

int run(std::vector<std::string> arguments) {
  CLI::App app("Finds, shrinks and explains bugs in tensor-operator kernels.", "opfuzz");
  app.set_version_flag("--version", "opfuzz " OPFUZZ_VERSION);
  app.footer(
      "Exit status: 1 for findings; otherwise 2 if the run could not be made or anything is "
      "inconclusive; otherwise 0.");
  std::vector<std::string> names;
  std::map<const CLI::App*, Action> actions;
  std::ranges::sort(subcommands(), {}, &Subcommand::name);
  for (const Subcommand& subcommand : subcommands()) {
    CLI::App& command = *app.add_subcommand(std::string(subcommand.name), subcommand.summary);
    command.footer(fmt::format("Examples:\n  {}\n\n{}", subcommand.examples, app.get_footer()));
    actions[&command] = subcommand.set_up(command);
    // An unset shell variable must not pass for a default.
    for (CLI::Option* option : command.get_options())
      option->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
    names.emplace_back(subcommand.name);
  }
  const bool has_arguments = !arguments.empty();
  if (has_arguments && !arguments[0].starts_with('-') &&
      std::ranges::count(names, arguments[0]) == 0)
    throw Error(unknown_name("command", arguments[0], names));
  app.require_subcommand(1);
  try {
    std::ranges::reverse(arguments);  // As CLI11 takes them.
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (caller().takes_report()) throw Error(error.what());
    if (!has_arguments) fmt::print(stderr, "{}", app.help());
    return has_arguments && app.exit(error) == 0 ? 0 : 2;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace

Caller& caller() { return *current_caller; }

int run_command(std::vector<std::string> arguments, Caller& by) {
  current_caller = &by;
  if (by.takes_report()) return run(std::move(arguments));
  try {
    const int status = run(std::move(arguments));
    flush_output();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opfuzz: %s\n", printable(error.what()).c_str());
    return 2;
  }
}

}  // namespace opfuzz::cli
