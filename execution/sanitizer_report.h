#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opfuzz {

struct SanitizerReport {
  std::string summary;  ///< "AddressSanitizer: heap-buffer-overflow".
  std::string text;     ///< From its first line on, with its stacks.
};

/// The report of a sanitizer in what a worker printed, if there is one.
std::optional<SanitizerReport> find_sanitizer_report(std::string_view output);

}  // namespace opfuzz
