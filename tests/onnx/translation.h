#pragma once

// From an ONNX node to a call of opfuzz's operator.

#include <opfuzz/model/operator.h>

#include "node_case.h"

namespace opfuzz::test {

/// Null if opfuzz lacks the operator.
const Operator* operator_for(const std::string& op_type);

/// Fills in ONNX's defaults, and turns the inputs that opfuzz takes as attributes into those.
/// Throws Error if the operator cannot express the node.
Call call_for(const Operator& op, NodeCase node);

}  // namespace opfuzz::test
