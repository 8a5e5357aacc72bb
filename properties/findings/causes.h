#pragma once

#include "properties/findings/report.h"

namespace opfuzz {

/// Findings that look like one cause, across kernels and types, as positions in the list. Causes
/// are in the order of their first findings.
std::vector<std::vector<size_t>> group_by_cause(const std::vector<Finding>& findings);

/// "[ops.exp.numerics.f16]"
std::string numerics_table_name(const std::string& op, const std::string& kernel,
                                const std::string& type);

/// TOML that declares all the arithmetic that explains a report's findings. Empty if there is none.
std::string lines_to_declare(const Report& report);

}  // namespace opfuzz
