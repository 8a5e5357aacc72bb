#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opfuzz {

/// Bad input, or a run that cannot be made. The message is written for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Operands or attributes that the operator does not define.
class InvalidCase : public Error {
 public:
  using Error::Error;
};

inline void require(bool condition, const char* violation) {
  if (!condition) throw InvalidCase(violation);
}

/// "unknown key 'dtype'; did you mean 'dtypes'?", or the known names when none is near.
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known);

}  // namespace opfuzz
