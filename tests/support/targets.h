#pragma once

#include <opfuzz/model/target.h>

namespace opfuzz::test {

inline std::vector<std::string> operators_and_gradients() {
  std::vector<std::string> names = operator_names();
  for (const std::string& name : gradient_names()) names.push_back(name);
  return names;
}

/// The operator on each of its types, with any layout and a fused clamp allowed. It has every pair
/// of the usual types. The rarer ones, and the types of weights, each meet only a few others.
inline std::vector<Target> targets_of(const std::string& name) {
  const Operator& op = find_operator(name);
  const auto is_rare = [](DType dtype) {
    return is_packed(dtype) || (is_float(dtype) && !has_negative_zero(dtype));
  };
  const auto is_partner = [](DType dtype, DTypeSet all) {
    return dtype == DType::f32 || dtype == DType::i32 || dtype == *all.begin();
  };
  std::vector<Target> targets;
  const auto add = [&](DType dtype, DType weights, DType result) {
    Limits& limits = targets.emplace_back(name, dtype, weights, result).limits;
    limits.layouts = Layouts::any;
    limits.in_place = true;
    limits.clamp = op.signature.find_attribute(AttributeKind::lower_bound) >= 0;
  };
  for (const DType dtype : op.types) {
    const DTypeSet results = op.result_types.empty() ? DTypeSet{dtype} : op.result_types;
    const DType usual_weights = op.weight_types.empty() || op.weight_types.contains(dtype)
                                    ? dtype
                                    : *op.weight_types.begin();
    for (const DType result : results) {
      const bool is_left_out = (is_rare(dtype) && !is_partner(result, results)) ||
                               (is_rare(result) && !is_partner(dtype, op.types));
      if (!is_left_out || result == dtype) add(dtype, usual_weights, result);
    }
    if (dtype != (op.types.contains(DType::f32) ? DType::f32 : *op.types.begin())) continue;
    for (const DType weights : op.weight_types) {
      if (weights != usual_weights) add(dtype, weights, *results.begin());
    }
  }
  return targets;
}

}  // namespace opfuzz::test
