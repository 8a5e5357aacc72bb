#pragma once

#include "model/manifest.h"

namespace opfuzz {

/// The user's choice among a manifest's targets. Each entry is a name, or names joined by commas.
/// An empty list keeps all.
struct TargetFilter {
  std::vector<std::string> ops{};
  std::vector<std::string> kernels{};
  std::vector<std::string> dtypes{};
  /// Whether naming a kernel also selects the other side of its `versus`.
  bool includes_counterparts = false;

  /// Throws Error if a name matches nothing.
  void apply(Manifest& manifest) const;
};

/// Splits each entry at its commas, except at those inside one of the known names: `gemm<4,16>`.
std::vector<std::string> split_names(const std::vector<std::string>& entries,
                                     const std::vector<std::string>& known = {});

}  // namespace opfuzz
