#include <opfuzz/properties/fuzzing/fuzz_target.h>
#include <opfuzz/properties/triage.h>

namespace opfuzz {

FuzzTarget::FuzzTarget(const KernelLibrary& library, std::filesystem::path corpus)
    : manifest_(Manifest::parse(library.manifest, library.origin)),
      corpus_(std::move(corpus)),
      worker_(library) {
  for (const Target& target : manifest_.targets) generators_.emplace_back(target);
}

std::optional<std::string> FuzzTarget::run(std::span<const uint8_t> bytes, FuzzSignals& signals) {
  Choices choices(bytes);
  const size_t which = choose_target(choices, manifest_);
  const Target& target = manifest_.targets[which];
  const Case& c = generators_[which].generate(choices);
  const Outcome outcome = checker_.check(target, c);
  const std::optional<Failure>& failure = outcome.failure;
  if (!failure) {
    signal_case(classify(*target.op, c, generators_[which].drawn_values()), checker_.closeness(),
                which, signals);
    return std::nullopt;
  }

  RunOptions options{.corpus = corpus_};
  options.replay_command = [](const Target& failed, const std::filesystem::path& path) {
    return "opfuzz replay PLUGIN " + shell_word(path.string()) + " --kernel " +
           shell_word(failed.kernel);
  };
  Triage triage(target, worker_, options);
  triage.add_generated({{c, checker_.execution()}, *failure}, {.source = "libFuzzer", .cases = 1});
  Report report;
  triage.finish(report);
  return report.findings.at(0).text();
}

}  // namespace opfuzz
