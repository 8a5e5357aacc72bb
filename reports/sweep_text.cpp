#include <fmt/format.h>

#include "core/text_table.h"
#include "reports/forms.h"

namespace opfuzz {

std::string swept_input_text(const SweepSummary& sweep, uint64_t pattern) {
  std::vector<std::string> parts(sweep.inputs.size());
  for (size_t i = sweep.inputs.size(); i-- > 0;) {
    const auto& [name, type] = sweep.inputs[i];
    const uint64_t count = uint64_t{1} << (8 * size_of(type));
    parts[i] = fmt::format("{} = {} ({})", name, element_text(type, pattern % count),
                           bits_text(type, pattern % count));
    pattern /= count;
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string sweep_text(const SweepSummary& sweep) {
  std::string text =
      fmt::format("{} {}{}: {} of {} inputs fail\n", sweep.kernel, sweep.dtype,
                  sweep.attributes.empty() ? "" : " (" + sweep.attributes + ")",
                  grouped(sweep.statistics.failing()), grouped(sweep.statistics.inputs));
  if (sweep.statistics.measured > 0) {
    text += fmt::format(
        "  Worst error: {:.4g} ULP, at {}\n  Bias: {:+.3g} ULP away from zero, on average\n",
        sweep.statistics.worst_ulp, swept_input_text(sweep, sweep.statistics.worst_input),
        sweep.statistics.bias_ulp());
  }
  for (const auto& [first, last, failing] : sweep.statistics.ranges) {
    const auto size = static_cast<int64_t>(last - first + 1);
    text += first == last
                ? fmt::format("  Fails at {}\n", swept_input_text(sweep, first))
                : fmt::format("  Fails from {} to {}: {} {}\n", swept_input_text(sweep, first),
                              swept_input_text(sweep, last),
                              failing == size ? "all" : grouped(failing) + " of", grouped(size));
  }
  return printable(text);
}

}  // namespace opfuzz
