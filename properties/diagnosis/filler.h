#pragma once

#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {

/// A sentence for each operand whose filler the wrong element depends on. Filler is the poison in
/// stride gaps, beside an operand, and in an output before it is written. Without this, a NaN that
/// comes from it seems to come from nowhere.
std::vector<std::string> describe_filler_reads(Executor& executor, const Target& target,
                                               const Evidence& evidence, const Failure& failure);

}  // namespace opfuzz
