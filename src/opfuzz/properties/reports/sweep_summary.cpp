#include <fmt/format.h>
#include <opfuzz/properties/reports/sweep_summary.h>
#include <opfuzz/properties/reports/text_table.h>

namespace opfuzz {

std::string SweepSummary::input_text(uint64_t pattern) const {
  std::vector<std::string> parts(inputs.size());
  for (size_t i = inputs.size(); i-- > 0;) {
    const auto& [name, type] = inputs[i];
    const uint64_t count = uint64_t{1} << (8 * size_of(type));
    parts[i] = fmt::format("{} = {} ({})", name, element_text(type, pattern % count),
                           bits_text(type, pattern % count));
    pattern /= count;
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string SweepSummary::text() const {
  std::string text = fmt::format("{} {}{}: {} of {} inputs fail\n", kernel, dtype,
                                 attributes.empty() ? "" : " (" + attributes + ")",
                                 grouped(statistics.failing()), grouped(statistics.inputs));
  if (statistics.measured > 0) {
    text += fmt::format(
        "  Worst error: {:.4g} ULP, at {}\n  Bias: {:+.3g} ULP away from zero, on average\n",
        statistics.worst_ulp, input_text(statistics.worst_input), statistics.bias_ulp());
  }
  for (const auto& [first, last, failing] : statistics.ranges) {
    const auto size = static_cast<int64_t>(last - first + 1);
    text += first == last
                ? fmt::format("  Fails at {}\n", input_text(first))
                : fmt::format("  Fails from {} to {}: {} {}\n", input_text(first), input_text(last),
                              failing == size ? "all" : grouped(failing) + " of", grouped(size));
  }
  return printable(text);
}

}  // namespace opfuzz
