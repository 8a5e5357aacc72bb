#pragma once

// The keys of a [numerics] table, in both directions.

#include <opfuzz/model/numerics.h>

#include <functional>
#include <vector>

namespace opfuzz {

class Field;

/// One key of a [numerics] table, with its value in TOML. Each function is a key of its own.
struct NumericsLine {
  std::string key;
  std::string value;
  bool operator==(const NumericsLine&) const = default;

  std::string text() const { return key + " = " + value; }
};

/// Every key that is set, or that has a default worth showing.
std::vector<NumericsLine> numerics_lines(const Numerics& numerics);
/// The keys on which `numerics` differs from `base`.
std::vector<NumericsLine> changed_lines(const Numerics& numerics, const Numerics& base = {});

/// One key, as it was read.
struct Setting {
  std::string key;
  std::string place;
  std::function<void(Numerics&)> apply;
};

/// Throws for an unknown key or a bad value.
std::vector<Setting> read_settings(const std::string& key, const Field& value);

/// `base`, changed by TOML lines such as `compute = "f16"`.
Numerics parse_numerics(std::string_view toml, const std::string& origin = "numerics",
                        Numerics base = {});

}  // namespace opfuzz
