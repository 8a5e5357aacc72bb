#pragma once

#include <opfuzz/properties/reports/report.h>

namespace opfuzz {

/// Adds one part of a run. Parts that searched one target may have found the same things.
void absorb(Report& into, Report from);

/// Puts the findings in order, and brings each target's counts of them up to date.
void count_findings(Report& report);

/// Joins JSON reports. A shard that is missing, repeated, unreadable or from another run is an
/// error in the result.
Report merge_reports(const std::vector<std::filesystem::path>& paths);

}  // namespace opfuzz
