#include "properties/findings/finding.h"

#include <fmt/format.h>

namespace opfuzz {

std::string Finding::headline() const {
  const std::string where = c.calls.size() > 1 ? fmt::format(" in call {}", failure.call + 1) : "";
  if (failure.kind == FailureKind::mismatch) return "wrong values" + where;
  if (failure.kind == FailureKind::unwritten) return "output left unwritten" + where;
  if (failure.kind == FailureKind::crash)
    return fmt::format("crashed{}: {}", where, failure.message);
  return failure.message + where;
}

}  // namespace opfuzz
