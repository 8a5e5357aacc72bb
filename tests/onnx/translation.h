#pragma once

// From an ONNX node to a call of opfuzz's operator. Each file of translations/ has a family's
// rules.

#include <opfuzz/model/operator.h>

#include "node_case.h"

namespace opfuzz::test {

/// Each value is written in TOML.
using Attributes = std::map<std::string, std::string>;

/// An operator whose name is ONNX's, but for letter case and underscores, needs none unless a
/// member here applies.
struct Translation {
  std::string op{};
  /// The attributes that the inputs after the first become.
  std::vector<std::string> inputs{};
  /// ONNX's own, where they are not the commonest ones of translation.cpp.
  Attributes defaults{};
  /// Runs after those, and may name another operator. It throws Error for what none can express.
  std::function<void(NodeCase&)> edit{};
};

/// By ONNX's names. Returns true, for use in an initialiser.
bool add_translations(const std::map<std::string, Translation>& translations);

/// Whether opfuzz has the operator.
bool is_shared(const std::string& op_type);
/// Sets the node's `op`. Throws Error if that cannot express the node.
Call translated(NodeCase& node);

// For edits.

std::string toml_of(const Dims& dims);
std::string toml_of(const Operand& operand);
Dims dims_in(const std::string& toml);
/// Removes an attribute, and returns its value or else `absent`.
std::string take_attribute(NodeCase& node, const std::string& name, const std::string& absent);
/// Removes an attribute that opfuzz lacks. Throws Error unless it is absent or has this value.
void require_plain(NodeCase& node, const std::string& name, const std::string& plain);

/// ONNX may give a whole tensor's scale and zero point as lists of one.
void drop_unit_axes_of_parameters(NodeCase& node);

}  // namespace opfuzz::test
