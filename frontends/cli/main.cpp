#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"
#include "execution/child_process.h"
#include "frontends/libfuzzer/libfuzzer_engine.h"
#include "properties/workers/worker_main.h"
#include "run_session.h"

namespace {

using namespace opfuzz;

int run(int argc, char** argv) {
  CLI::App app("Finds, shrinks and explains bugs in tensor-operator kernels.", "opfuzz");
  app.set_version_flag("--version", "opfuzz " OPFUZZ_VERSION);
  app.footer(
      "Exit status: 1 for findings; otherwise 2 if the run could not be made or anything is "
      "inconclusive; otherwise 0.");
  std::vector<std::string> names;
  std::map<const CLI::App*, cli::Action> actions;
  std::ranges::sort(cli::subcommands(), {}, &cli::Subcommand::name);
  for (const cli::Subcommand& subcommand : cli::subcommands()) {
    CLI::App& command = *app.add_subcommand(std::string(subcommand.name), subcommand.summary);
    command.footer(fmt::format("Examples:\n  {}\n\n{}", subcommand.examples, app.get_footer()));
    actions[&command] = subcommand.set_up(command);
    // An unset shell variable must not pass for a default.
    for (CLI::Option* option : command.get_options())
      option->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
    names.emplace_back(subcommand.name);
  }
  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names, argv[1]) == 0) {
    throw Error(unknown_name("command", argv[1], names));
  }
  app.require_subcommand(1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) fmt::print(stderr, "{}", app.help());
    return argc > 1 && app.exit(error) == 0 ? 0 : 2;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace

int main(int argc, char** argv) {
  if (is_worker_process() && argc == 2)
    serve_as_worker([&] { return KernelLibrary::load(argv[1]); }, {}, linked_fuzz_engine());
  prepare_to_supervise();
  try {
    const int status = run(argc, argv);
    cli::flush_output();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opfuzz: %s\n", printable(error.what()).c_str());
    return 2;
  }
}
