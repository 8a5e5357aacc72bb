#pragma once

#include <opfuzz/core/target.h>
#include <opfuzz/oracles/profile.h>

namespace opfuzz {

/// What a plugin offers. The format is described in docs/declarations.md.
struct Manifest {
  std::string name;
  /// Each kernel on each of its types, with its numerics looked up.
  std::vector<Target> targets;
  Profile profile;

  /// Throws an Error that names the origin, the line and the cause.
  static Manifest parse(std::string_view toml, const std::string& origin);

  /// Looks every target's numerics up in another profile, which replaces the manifest's own.
  void use_profile(Profile replacement);
};

ProfileQuery query_for(DType dtype, DType result_dtype);
ProfileQuery query_for(const Target& target);

}  // namespace opfuzz
