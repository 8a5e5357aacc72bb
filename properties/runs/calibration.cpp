#include "properties/runs/calibration.h"

#include <fmt/format.h>

#include <utility>

#include "core/document.h"
#include "properties/findings/causes.h"

namespace opfuzz {
namespace {

constexpr int kMostRounds = 6;

std::string profile_text(const Manifest& manifest) {
  std::string text = fmt::format(
      "# Measured by opfuzz calibrate. Kernels and types that are not listed fit ieee.\nname = "
      "{}\nprofile = \"ieee\"\n",
      json_text(manifest.name));
  for (const Target& target : manifest.targets) {
    const std::vector<NumericsLine> lines = changed_lines(
        target.numerics, Target(target.op->name, target.dtype, target.result_dtype).numerics);
    if (!lines.empty())
      text +=
          "\n" + numerics_table_name(target.op->name, target.kernel, target.type_label()) + "\n";
    for (const NumericsLine& line : lines) text += line.text() + "\n";
  }
  return text;
}

/// Declares what the findings call for. Returns false if there was nothing.
bool adopt_explanations(const Report& report, Manifest& manifest) {
  bool changed = false;
  for (Target& target : manifest.targets) {
    for (const TargetSummary& summary : report.targets) {
      if (summary.kernel != target.kernel || summary.dtype != target.type_label() ||
          !summary.fitted)
        continue;
      changed |= std::exchange(target.numerics, *summary.fitted) != *summary.fitted;
    }
  }
  return changed;
}

}  // namespace

Calibration calibrate(Host host, RunOptions options) {
  host.manifest.use_profile({});
  if (options.seconds) *options.seconds /= 2;
  Calibration calibration;
  // The first round only measures, so that the confirmation is always on a seed of its own.
  for (int round = 0; round < kMostRounds; ++round, ++options.seed) {
    calibration.confirmation = check(host, options);
    if (options.is_stopped() ||
        (!adopt_explanations(calibration.confirmation, host.manifest) && round > 0))
      break;
  }
  if (options.is_stopped()) calibration.confirmation.errors.emplace_back(kInterrupted);
  calibration.profile = profile_text(host.manifest);
  return calibration;
}

}  // namespace opfuzz
