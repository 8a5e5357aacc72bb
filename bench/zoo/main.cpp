// Measures opfuzz and three baselines on the zoo. See docs/detection.md.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "core/files.h"
#include "model/files/store.h"
#include "properties/workers/worker_main.h"
#include "zoo/baselines.h"
#include "zoo/table.h"

namespace zoo {
namespace {

constexpr const char* kUsage = R"(usage: zoo_bench [OPTION VALUE]...
  --seeds N           How many seeds (default 20)
  --first-seed N      (default 0)
  --faults TEXT       Only the faults whose names contain this
  --sizes WHICH       model for the faults at a model's sizes, quantized for those of quantized
                      kernels, backward for those of backward passes, further for those of the
                      further operators, small for the others, or all (default all)
  --baseline-cases N  Cases for each baseline on small shapes (default 100; 0 leaves them out)
  --stop first|never  Whether opfuzz stops at its first finding (default first)
  --output FILE       Keep the tables here, and renew them after each seed
  --save DIR          Write each shrunk case here, with its faults' names as its note)";

using Options = std::map<std::string, std::string>;

Options parse(std::span<char*> arguments) {
  Options options{
      {"--seeds", "20"},   {"--first-seed", "0"}, {"--faults", ""}, {"--baseline-cases", "100"},
      {"--stop", "first"}, {"--output", ""},      {"--save", ""},   {"--sizes", "all"}};
  for (size_t i = 0; i < arguments.size(); i += 2) {
    if (!options.contains(arguments[i]) || i + 1 == arguments.size()) throw Error(kUsage);
    options[arguments[i]] = arguments[i + 1];
  }
  const std::string& sizes = options.at("--sizes");
  if (sizes != "all" && std::ranges::count(kGroupNames, sizes) == 0) throw Error(kUsage);
  return options;
}

bool is_selected(const Fault& fault, const Options& options) {
  const std::string& sizes = options.at("--sizes");
  const std::string_view own = kGroupNames[static_cast<size_t>(fault.group)];
  return fault.name.find(options.at("--faults")) != std::string::npos &&
         (sizes == "all" || sizes == own);
}

std::string tables(const std::vector<Trial>& trials) {
  if (trials.empty()) throw Error("no fault was tried");
  return fmt::format("{}\n{}\n{}\n{}\n{}", table_of_faults(trials), table_of_kinds(trials),
                     table_of_methods(trials), long_row_summary(trials), shortfalls(trials));
}

void save_cases(const std::vector<Trial>& trials, const std::filesystem::path& folder) {
  // Two faults can shrink to one case.
  std::map<std::filesystem::path, std::pair<const Case*, std::string>> by_name;
  for (const Trial& trial : trials) {
    const std::optional<Case>& c = trial.attempts[0].failing;
    if (!c || trial.fault->is_model_sized()) continue;
    auto& [kept, note] = by_name[case_name(*c)];
    note += (kept == nullptr ? "" : " ") + trial.fault->name;
    kept = &*c;
  }
  for (const auto& [name, entry] : by_name) save_case(folder, *entry.first, entry.second);
}

void run(const Options& options) {
  const uint64_t first_seed = std::stoull(options.at("--first-seed"));
  const int64_t cases = std::stoll(options.at("--baseline-cases"));
  const auto scratch =
      std::filesystem::temp_directory_path() / fmt::format("opfuzz-zoo-{}", getpid());
  std::vector<Trial> trials;
  for (uint64_t seed = first_seed; seed - first_seed < std::stoull(options.at("--seeds")); ++seed) {
    fmt::print(stderr, "seed {}\n", seed);
    LongRowTest long_rows(seed);
    for (Fault* fault : faults()) {
      if (!is_selected(*fault, options)) continue;
      const Subject subject(*fault, seed);
      std::vector<Attempt> attempts{
          check_with_opfuzz(subject, scratch, options.at("--stop") == "never")};
      if (cases > 0 && fault->has_baselines())
        attempts.insert(attempts.end(),
                        {run_usual_test(subject, cases), run_plain_rapidcheck(subject, cases)});
      trials.push_back(
          {fault, seed, fault->minimum(), std::move(attempts), long_rows.finds(subject)});
    }
    std::filesystem::remove_all(scratch);
    if (!options.at("--output").empty()) write_file(options.at("--output"), tables(trials));
  }
  if (!options.at("--save").empty()) save_cases(trials, options.at("--save"));
  fmt::print("{}", tables(trials));
}

}  // namespace
}  // namespace zoo

int main(int argc, char** argv) {
  if (opfuzz::is_worker_process() && argc == 2)
    opfuzz::serve_as_worker([&] { return opfuzz::KernelLibrary::load(argv[1]); });
  try {
    zoo::run(zoo::parse({argv + 1, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
