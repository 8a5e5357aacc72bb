#pragma once

// A run's report as people and programs read it.

#include <map>

#include "properties/findings/report.h"

namespace opfuzz {

std::string finding_text(const Finding& finding);
/// The text of each finding, cause by cause. Only the first of a cause is told in full.
std::vector<std::string> findings_by_cause(const Report& report);
/// All the undeclared arithmetic, as one block to paste. Empty if there is none.
std::string declarations_text(const Report& report);
std::string sweep_text(const SweepSummary& sweep);
/// "x = 1.5 (0x3e00)", from the joined bits of a sweep's inputs.
std::string swept_input_text(const SweepSummary& sweep, uint64_t pattern);
std::string summary_table(const Report& report);
/// What to declare, the expected findings, the sweeps and the tables.
std::string text_after_findings(const Report& report, bool shows_coverage);
/// For each target, the classes of shape, layout, attribute and value that never ran.
std::string coverage_table(const Report& report);

std::string report_json(const Report& report);
std::string report_junit(const Report& report);
/// One page that loads nothing else.
std::string report_html(const Report& report);

/// Reads what `report_json` wrote. Throws an Error that names the file, the place and the cause.
Report read_report(const std::filesystem::path& path);

/// For RunOptions::accuracy_baseline, from such a report.
std::map<std::pair<std::string, std::string>, MeasuredError> read_accuracy_baseline(
    const std::filesystem::path& path);
/// Joins JSON reports. A shard that is missing, repeated, unreadable or from another run is an
/// error in the result.
Report merge_reports(const std::vector<std::filesystem::path>& paths);

}  // namespace opfuzz
