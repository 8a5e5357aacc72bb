#include <fmt/format.h>

#include "commands.h"
#include "core/files.h"
#include "properties/runs/calibration.h"
#include "reports/forms.h"
#include "run_session.h"

namespace opfuzz::cli {
namespace {

Action set_up_check(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  session->add_search_options(command);
  add_parsed(command, "--accuracy-baseline", "FILE",
             "Fail a kernel whose RMS error has grown since this --json report",
             [session](const std::string& path) {
               session->options.accuracy_baseline = read_accuracy_baseline(path);
             });
  return [session] { return session->run(check); };
}

Action set_up_replay(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  const auto paths = std::make_shared<std::vector<std::string>>();
  command.add_option("paths", *paths, "Case files, or folders of them")->required()->type_name("");
  return [session, paths] {
    return session->run([&](const Host& host, const RunOptions& options) {
      return replay(host, {paths->begin(), paths->end()}, options);
    });
  };
}

Action set_up_sweep(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  session->add_shard_option(command);
  return [session] { return session->run(sweep); };
}

Action set_up_shrink(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  const auto path = std::make_shared<std::string>();
  command.add_option("case", *path, "A case file, which is left as it is")
      ->required()
      ->type_name("");
  return [session, path] {
    return session->run([&](const Host& host, const RunOptions& options) {
      return shrink_saved(host, *path, options);
    });
  };
}

Action set_up_calibrate(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  const auto output = std::make_shared<std::string>("opfuzz-profile.toml");
  session->add_search_options(command);
  for (const char* name : {"--numerics", "--profile", "--shard", "--expected"})
    command.remove_option(command.get_option(name));
  command
      .add_option("--output,-o", *output,
                  "Where to write the profile (default opfuzz-profile.toml)")
      ->type_name("FILE");
  return [session, output] {
    std::string profile;
    bool is_complete = false;
    session->selection.replay_under(*output);
    const int status = session->run([&](const Host& host, const RunOptions& options) {
      Calibration calibration = calibrate(host, options);
      profile = std::move(calibration.profile);
      is_complete = calibration.confirmation.all_errors().empty();
      return calibration.confirmation;
    });
    fmt::print("\n{}", profile);
    if (is_complete) write_file(*output, profile);
    fmt::print("\n# {} to {}\n", is_complete ? "Written" : "Incomplete, and so not written",
               *output);
    return status;
  };
}

const bool kHasCheck = add_subcommand(
    {"check", "Generate cases, judge them, and shrink and explain what fails",
     "opfuzz check demo\n  opfuzz check ./my_plugin.so --op swiglu --dtype f16 --time 10s",
     set_up_check});

const bool kHasReplay = add_subcommand(
    {"replay", "Run saved cases", "opfuzz replay ./my_plugin.so opfuzz-corpus", set_up_replay});

const bool kHasShrink =
    add_subcommand({"shrink", "Shrink a saved case that fails, and save the result",
                    "opfuzz shrink ./my_plugin.so large.json", set_up_shrink});

const bool kHasSweep = add_subcommand(
    {"sweep", "Run every input value of a unary operator or cast, or every pair of 16-bit values",
     "opfuzz sweep xnnpack --op sigmoid --dtype f32", set_up_sweep});

const bool kHasCalibrate = add_subcommand(
    {"calibrate", "Measure a back end's arithmetic, and write its profile",
     "opfuzz calibrate ./my_plugin.so --output mine.toml\n  opfuzz check ./my_plugin.so "
     "--profile mine.toml",
     set_up_calibrate});

}  // namespace
}  // namespace opfuzz::cli
