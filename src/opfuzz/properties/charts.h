#pragma once

// The figures of the HTML report, as inline SVG. Not installed.

#include <opfuzz/properties/report.h>

namespace opfuzz {

std::string map_figure(const MismatchPicture& picture);
std::string error_figure(const MismatchPicture& picture);
std::string progress_figure(const std::vector<Milestone>& timeline, int64_t Milestone::* count,
                            std::string_view label);

}  // namespace opfuzz
