#pragma once

#include "generators/case.h"
#include "properties/shrinking/passes.h"

namespace opfuzz::shrink {

/// Edits that replace calls by newly drawn, smaller ones. Each keeps what it can of the old call's
/// layout, flags and values, since the failure probably needs them.
class FreshCalls {
 public:
  FreshCalls(const Target& target, const Case& current, uint64_t seed);

  /// Nothing once the draws are used up. The edit is valid until the next call.
  std::optional<Edit> next();

 private:
  void imitate(Call& call, const Call& model);
  void choose_values(CaseGenerator& generator);

  const Target& target_;
  const Case& current_;
  Choices choices_;
  std::vector<CaseGenerator> generators_;  ///< For several ceilings on the size.
  int64_t draws_left_ = 0;
  Case drawn_;
};

}  // namespace opfuzz::shrink
