#pragma once

#include <opfuzz/model/target.h>

#include "model/profile.h"

namespace opfuzz {

/// What a plugin offers. The format is described in docs/declarations.md.
struct Manifest {
  std::string name;
  /// Each kernel on each of its types, with its numerics looked up.
  std::vector<Target> targets;
  /// The names of all its kernels, even after targets have been filtered out.
  std::vector<std::string> kernels;
  Profile profile;
  /// For each target whose kernel declares `versus`, and for that other kernel, its counterpart.
  std::map<std::pair<std::string, std::string>, Target> counterparts;

  /// For each kernel that declares one, the factor on its default budget.
  std::map<std::string, double> budgets{};

  /// Throws an Error that names the origin, the line and the cause.
  static Manifest parse(std::string_view toml, const std::string& origin);

  double budget_of(const Target& target) const {
    return budgets.contains(target.kernel) ? budgets.at(target.kernel) : 1;
  }
  /// Null if the target has none.
  const Target* counterpart_of(const Target& target) const;

  /// Looks every target's numerics up in another profile, which replaces the manifest's own.
  void use_profile(Profile replacement);
};

ProfileQuery query_for(DType dtype, DType result_dtype);
ProfileQuery query_for(const Target& target);

}  // namespace opfuzz
