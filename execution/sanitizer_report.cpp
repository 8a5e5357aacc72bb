#include "execution/sanitizer_report.h"

#include <opfuzz/core/text.h>

namespace opfuzz {

std::optional<SanitizerReport> find_sanitizer_report(std::string_view output) {
  constexpr size_t kMostBytes = 8000;
  constexpr size_t kNone = std::string_view::npos;
  constexpr std::string_view kUndefined = ": runtime error: ";
  const size_t undefined = output.find(kUndefined);
  const size_t mark = std::min(undefined, output.find("Sanitizer: "));
  if (mark == kNone) return std::nullopt;
  const std::string_view text = output.substr(output.rfind('\n', mark) + 1);
  std::string_view line = text.substr(0, text.find('\n'));
  std::string summary;
  if (mark == undefined) {
    summary = "UndefinedBehaviorSanitizer: ";
    line.remove_prefix(line.find(kUndefined) + kUndefined.size());
  } else {
    // Addresses differ from run to run, so they stay out of the summary.
    line.remove_prefix(line.rfind(' ', line.find("Sanitizer: ")) + 1);
    line = line.substr(0, std::min(line.find(" on "), line.find(" (")));
  }
  summary += line;
  const size_t end = std::min(text.find("\nShadow bytes around"), kMostBytes);
  return SanitizerReport{summary, std::string(trimmed(text.substr(0, end)))};
}

}  // namespace opfuzz
