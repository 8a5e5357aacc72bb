#pragma once

// Reads ONNX's tests of a single node.

#include <opfuzz/model/case.h>
#include <opfuzz/model/numerics.h>

#include <filesystem>
#include <map>

namespace opfuzz::test {

struct NodeCase {
  std::string op_type;
  /// The operator that it is translated to.
  std::string op{};
  /// Each as a TOML value.
  std::map<std::string, std::string> attributes;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  /// The arithmetic of the code that made the expected outputs.
  Numerics numerics{};
};

/// Nothing if the model has more than one node.
std::optional<std::string> op_type_in(const std::filesystem::path& folder);

/// Throws Error if a tensor has a type that opfuzz lacks.
NodeCase read_node_case(const std::filesystem::path& folder);

}  // namespace opfuzz::test
