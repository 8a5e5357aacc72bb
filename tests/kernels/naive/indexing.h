#pragma once

#include "any_type.h"

namespace naive {

inline Index named_by(const AnyTensor& places, const Index& i, int64_t axis, int64_t extent) {
  return i.with(axis, (places.get<int64_t>(i) + extent) % extent);
}

/// An einsum's loops: one for each label, and for each operand the loops that index its axes.
struct Loops {
  Loops(std::string_view equation, const std::array<const AnyTensor*, 3>& operands) {
    const size_t arrow = equation.find("->");
    const size_t comma = std::min(equation.find(','), arrow);
    const std::array texts{equation.substr(0, comma),
                           equation.substr(comma + 1, comma < arrow ? arrow - comma - 1 : 0),
                           equation.substr(arrow + 2)};
    std::string seen;
    for (size_t operand = 0; operand < texts.size(); ++operand) {
      std::string labels(texts[operand]);
      if (labels.starts_with("..."))
        labels.replace(0, 3, "012345", operands[operand]->rank() + 3 - labels.size());
      for (size_t axis = 0; axis < labels.size(); ++axis) {
        if (seen.find(labels[axis]) == seen.npos) {
          seen += labels[axis];
          extents.push_back(operands[operand]->shape(static_cast<int64_t>(axis)));
        }
        of[operand].push_back(static_cast<int64_t>(seen.find(labels[axis])));
      }
    }
  }

  Shape extents;
  std::array<Dims, 3> of;
};

}  // namespace naive
