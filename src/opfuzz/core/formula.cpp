#include <opfuzz/core/formula.h>

#include <algorithm>

namespace opfuzz {

void Formula::reset(const Call& for_call, DType result) {
  call = &for_call;
  result_dtype = result;
  nodes.clear();
  maps.clear();
  pieces.clear();
  known.clear();
  outputs.clear();
  rows.clear();
  is_checked = false;
  reads_values = false;
}

bool Formula::is_movement(int node, DType dtype) const {
  if (node < 0) return true;
  const auto [first, second, third] = nodes[node].operands;
  switch (nodes[node].step) {
    case Step::input: return nodes[node].dtype == dtype;
    case Step::constant: return true;
    case Step::view: return is_movement(first, dtype) && is_movement(second, dtype);
    case Step::select:
      return is_movement(first, DType::boolean) && is_movement(second, dtype) &&
             is_movement(third, dtype);
    default: return false;
  }
}

bool Formula::is_integer() const {
  return !is_float(result_dtype) && std::ranges::none_of(call->inputs, [](const Operand& input) {
    return input.present && is_float(input.dtype);
  });
}

bool Formula::computes() const { return std::ranges::any_of(nodes, rounds, &Node::step); }

const Node* Formula::find(std::initializer_list<Step> steps) const {
  const auto found = std::ranges::find_first_of(nodes, steps, {}, &Node::step);
  return found == nodes.end() ? nullptr : &*found;
}

}  // namespace opfuzz
