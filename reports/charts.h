#pragma once

// The figures of the HTML report, as inline SVG.

#include "reports/forms.h"

namespace opfuzz {

/// Of the case as it was found, which shows more than the shrunk one. Empty if no value is wrong.
MismatchPicture picture_of(const Finding& finding);

std::string map_figure(const MismatchPicture& picture);
std::string error_figure(const MismatchPicture& picture);
std::string progress_figure(const std::vector<Milestone>& timeline, int64_t Milestone::* count,
                            std::string_view label);

}  // namespace opfuzz
