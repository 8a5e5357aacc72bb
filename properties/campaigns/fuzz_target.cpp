#include "properties/campaigns/fuzz_target.h"

#include "properties/triage/triage.h"

namespace opfuzz {

size_t position_in(const std::vector<Target>& targets, const Target& wanted) {
  return std::ranges::find_if(targets,
                              [&](const Target& each) {
                                return each.dtype == wanted.dtype &&
                                       each.result_dtype == wanted.result_dtype &&
                                       each.kernel == wanted.kernel;
                              }) -
         targets.begin();
}

size_t choose_target(Choices& choices, const std::vector<Target>& declared,
                     const std::vector<Target>& selected) {
  const uint64_t bits = choices.bits(2);
  const size_t position = position_in(selected, declared[bits % declared.size()]);
  return position < selected.size() ? position : bits % selected.size();
}

FuzzTarget::FuzzTarget(const KernelLibrary& library, const TargetFilter& filter, RunOptions options)
    : options_(std::move(options)), worker_(library) {
  Manifest manifest = Manifest::parse(library.manifest, library.origin);
  declared_ = manifest.targets;
  filter.apply(manifest);
  selected_ = manifest.targets;
  for (const Target& target : selected_) generators_.emplace_back(target);
}

std::optional<Finding> FuzzTarget::run(std::span<const uint8_t> bytes, FuzzSignals& signals) {
  Choices choices(bytes);
  const size_t which = choose_target(choices, declared_, selected_);
  const Target& target = selected_[which];
  const Case& c = generators_[which].generate(choices);
  const Outcome outcome = checker_.check(target, c);
  const std::optional<Failure>& failure = outcome.failure;
  if (outcome.refusal && outcome.refusal->kind == Refusal::no_memory)
    throw Error(outcome.refusal->reason);
  if (!failure) {
    signal_case(classify(*target.op, c, generators_[which].drawn_values()), checker_.closeness(),
                which, signals);
    return std::nullopt;
  }

  Triage triage(target, worker_, options_);
  triage.add_generated({{c, checker_.execution()}, *failure}, {.source = "libFuzzer", .cases = 1});
  Report report;
  triage.finish(report);
  return report.findings.at(0);
}

}  // namespace opfuzz
