#include <fmt/format.h>

#include "command_line.h"
#include "commands.h"
#include "core/files.h"
#include "model/case_text.h"
#include "model/files/store.h"
#include "reports/export/export.h"
#include "reports/forms.h"
#include "run_session.h"

namespace opfuzz::cli {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

void add_operators_option(CLI::App& command) {
  add_parsed(command, "--plugin", "PLUGIN", "Needed only for operators that the plugin defines",
             [](const std::string& name) { caller().open(name, false); });
}

int status_after(const Texts& errors) {
  print_messages("opfuzz", errors);
  return errors.empty() ? 0 : 2;
}

Action set_up_show(CLI::App& command) {
  const auto paths = std::make_shared<Texts>();
  command.add_option("paths", *paths, "Case files, or folders of them")->required()->type_name("");
  add_operators_option(command);
  return [paths] {
    Texts errors;
    for (const std::string& path : *paths) {
      for_each_case(path, errors, [](const fs::path& file, const Case& c) {
        fmt::print("{}\n", printable(fmt::format("{}: {}\n{}", file.string(), c.op,
                                                 indented(describe(c)))));
      });
    }
    return status_after(errors);
  };
}

Action set_up_prune(CLI::App& command) {
  const auto folder = std::make_shared<std::string>();
  command.add_option("corpus", *folder, "A folder of cases")->required()->type_name("");
  const CLI::Option* dry_run =
      command.add_flag("--dry-run")->description("Only list the duplicates");
  add_operators_option(command);
  return [folder, dry_run] {
    Texts errors;
    const std::vector<Duplicate> duplicates = find_duplicates(*folder, errors);
    for (const auto& [path, original] : duplicates) {
      if (dry_run->empty()) fs::remove(path);
      fmt::print("{} repeats {}\n", printable(path.string()), printable(original.string()));
    }
    fmt::print("{} {}\n", counted(std::ssize(duplicates), "duplicate"),
               dry_run->empty() ? "removed" : "found");
    return status_after(errors);
  };
}

struct MergeRequest {
  Texts paths;
  std::string corpus = "opfuzz-corpus";
  ReportOutput output;
};

int merge(const MergeRequest& request) {
  std::vector<fs::path> reports;
  Texts errors;
  for (const std::string& path : request.paths) {
    if (!fs::is_directory(path)) {
      reports.emplace_back(path);
      continue;
    }
    const int64_t copied = merge_corpus(path, request.corpus, errors);
    fmt::print("{} from {}\n", counted(copied, "new case"), printable(path));
  }
  if (reports.empty()) return status_after(errors);
  Report report = merge_reports(reports);
  report.errors.insert(report.errors.end(), errors.begin(), errors.end());
  return request.output.deliver(report);
}

Action set_up_merge(CLI::App& command) {
  const auto request = std::make_shared<MergeRequest>();
  command.add_option("paths", request->paths, "JSON reports, and folders of cases")
      ->required()
      ->type_name("");
  command
      .add_option("--corpus", request->corpus,
                  "Where the folders' cases go (default opfuzz-corpus)")
      ->type_name("DIR");
  request->output.add_options(command);
  add_operators_option(command);
  return [request] { return merge(*request); };
}

struct ExportRequest {
  Selection selection;
  std::string file;
  std::string output;
  int64_t suite = 0;
  uint64_t seed = 0;
};

int export_cases(const ExportRequest& request) {
  if (request.file.empty() == (request.suite == 0))
    throw Error("give either a case file or --suite N");
  const std::string form = fs::path(request.output).extension();
  const bool is_source = form == ".cpp" || form == ".cc";
  if (!is_source && (request.suite > 0 || (!form.empty() && form != ".py")))
    throw Error("--output must end in .cpp or .cc; one case can also go to a .py file or a folder");
  const Host host = request.selection.open();
  const std::vector<Target>& targets = host.manifest.targets;
  Texts notes;
  const std::vector<ExportedCase> cases =
      request.suite > 0
          ? generate_suite(targets, request.seed, request.suite, notes)
          : cases_for(targets, read_case(request.file), fs::path(request.file).stem());
  print_messages("note", notes);
  if (cases.empty())
    throw Error(request.suite > 0 ? "there is no case to export"
                                  : "no selected kernel takes " + request.file);
  if (is_source) {
    write_file(request.output, gtest_source(cases));
    fmt::print("Wrote {} to {}\n", counted(std::ssize(cases), "test"), printable(request.output));
    return 0;
  }
  if (form == ".py") {
    write_file(request.output, numpy_script(cases[0]));
  } else {
    for (const auto& [name, bytes] : npy_files(cases[0]))
      write_file(fs::path(request.output) / name, bytes);
  }
  fmt::print("Wrote {}, under the arithmetic of kernel {}\n", printable(request.output),
             printable(cases[0].target->kernel));
  return 0;
}

Action set_up_export(CLI::App& command) {
  constexpr uint64_t kMostCases = 100'000;
  const auto request = std::make_shared<ExportRequest>();
  request->selection.add_plugin_options(command);
  request->selection.add_profile_options(command);
  command.add_option("case", request->file, "A case file")->type_name("");
  command
      .add_option("--output,-o", request->output,
                  "A GoogleTest source (.cpp), a NumPy script (.py), or a folder for .npy files")
      ->required()
      ->type_name("PATH");
  add_parsed(command, "--suite", "N",
             "In place of a case file, N generated cases for each kernel and type",
             [request](const std::string& text) {
               request->suite = static_cast<int64_t>(parse_unsigned(text, 1, kMostCases));
             });
  add_parsed(
      command, "--seed", "N", "The seed of a suite (default 0)",
      [request](const std::string& text) { request->seed = parse_unsigned(text, 0, UINT64_MAX); });
  return [request] { return export_cases(*request); };
}

const bool kHasShow =
    add_subcommand({"show", "Print saved cases", "opfuzz show opfuzz-corpus/pad", set_up_show});

const bool kHasPrune =
    add_subcommand({"prune", "Remove the files of a corpus that repeat another's case",
                    "opfuzz prune opfuzz-corpus --dry-run", set_up_prune});

const bool kHasMerge = add_subcommand(
    {"merge", "Join the JSON reports of a run's shards, or folders of cases",
     "opfuzz merge shard-*.json --html report.html\n  opfuzz merge theirs --corpus ours",
     set_up_merge});

const bool kHasExport =
    add_subcommand({"export", "Write a case, or a generated suite, in a form that needs no opfuzz",
                    "opfuzz export ./my_plugin.so case.json -o case_test.cpp\n  opfuzz export demo "
                    "--op swiglu --suite 100 -o suite.cpp",
                    set_up_export});

}  // namespace
}  // namespace opfuzz::cli
