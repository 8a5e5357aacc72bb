#include <fmt/format.h>
#include <opfuzz/properties/worker_main.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"

namespace {

using namespace opfuzz;

struct Subcommand {
  const char* name;
  const char* summary;
  const char* examples;
  cli::Action (*set_up)(CLI::App&);
};

constexpr std::array kSubcommands{
    Subcommand{
        "check", "Generate cases, judge them, and shrink and explain what fails",
        "opfuzz check demo\n  opfuzz check ./my_plugin.so --op swiglu --dtype f16 --time 10s",
        cli::set_up_check},
    Subcommand{"replay", "Run saved cases", "opfuzz replay ./my_plugin.so opfuzz-corpus",
               cli::set_up_replay},
    Subcommand{"sweep",
               "Run every input value of a unary operator or cast, or every pair of 16-bit values",
               "opfuzz sweep xnnpack --op sigmoid --dtype f32", cli::set_up_sweep},
    Subcommand{"calibrate", "Measure a back end's arithmetic, and write its profile",
               "opfuzz calibrate ./my_plugin.so --output mine.toml\n  opfuzz check ./my_plugin.so "
               "--profile mine.toml",
               cli::set_up_calibrate},
    Subcommand{"compare", "The mismatch report for .npy tensors that were computed elsewhere",
               "opfuzz compare actual.npy expected.npy --profile executorch-vulkan\n"
               "  opfuzz compare y.npy --op softmax --input x.npy --attribute axis=-1",
               cli::set_up_compare},
    Subcommand{"profile", "Show what a profile says, and where each value comes from",
               "opfuzz profile\n  opfuzz profile vulkan --op exp --dtype f16", cli::set_up_profile},
    Subcommand{"list", "List the operators and types that opfuzz knows, or that a plugin offers",
               "opfuzz list\n  opfuzz list xnnpack", cli::set_up_list},
};

int run(int argc, char** argv) {
  CLI::App app("Finds, shrinks and explains bugs in tensor-operator kernels.", "opfuzz");
  app.set_version_flag("--version", "opfuzz " OPFUZZ_VERSION);
  app.footer("Exit status: 1 for findings; otherwise 2 if the run could not be made; otherwise 0.");
  std::vector<std::string> names;
  std::map<const CLI::App*, cli::Action> actions;
  for (const Subcommand& subcommand : kSubcommands) {
    CLI::App& command = *app.add_subcommand(subcommand.name, subcommand.summary);
    command.footer(fmt::format("Examples:\n  {}\n\n{}", subcommand.examples, app.get_footer()));
    actions[&command] = subcommand.set_up(command);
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
    serve_as_worker([&] { return KernelLibrary::load(argv[1]); });
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opfuzz: %s\n", printable(error.what()).c_str());
    return 2;
  }
}
