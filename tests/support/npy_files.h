#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace opfuzz::test {

/// The bytes of a version 1.0 .npy file.
template <class T>
std::string npy(std::string_view descr, std::string_view shape, const std::vector<T>& values,
                bool fortran_order = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}  \n", descr,
                  fortran_order ? "True" : "False", shape);
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace opfuzz::test
