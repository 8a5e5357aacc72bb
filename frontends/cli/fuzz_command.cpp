#include "commands.h"
#include "properties/campaigns/campaign.h"
#include "run_session.h"

namespace opfuzz::cli {
namespace {

Action set_up_fuzz(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  const auto raw_file = std::make_shared<std::string>();
  session->add_search_options(command);
  command.remove_option(command.get_option("--in-process"));
  command.get_option("--time")->description(
      "How long to go on, such as 20m (default: until Ctrl-C)");
  command.get_option("--cases")->description("Stop after this many cases for each kernel and type");
  command.get_option("--seed")->description("Seeds the mutations of a new campaign (default 0)");
  command
      .add_option("--convert", *raw_file,
                  "Make a shrunk case of a libFuzzer target's crash-* file, and do not fuzz")
      ->type_name("FILE");
  return [session, raw_file] {
    return session->run([&](const Host& host, const RunOptions& options) {
      return raw_file->empty() ? fuzz(host, options)
                               : convert_fuzzer_input(host, *raw_file, options);
    });
  };
}

const bool kHasFuzz = add_subcommand(
    {"fuzz", "Run a coverage-guided campaign, which resumes where the last one stopped",
     "opfuzz fuzz demo --time 10s\n  opfuzz fuzz ./my_plugin.so --convert crash-0a1b2c",
     set_up_fuzz});

}  // namespace
}  // namespace opfuzz::cli
