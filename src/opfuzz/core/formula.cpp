#include <opfuzz/core/formula.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// A whole bound or filler leaves integers as they are, even if it was written as a double, as
/// every Real attribute is. An infinity stands for the end of their range.
void adopt_whole_constants(std::vector<Node>& nodes, const Node& user) {
  const auto is_whole_constant = [&](int id) {
    return nodes[id].step == Step::constant && nodes[id].number == std::trunc(nodes[id].number);
  };
  const size_t first = is_condition(user.step, 0) ? 1 : 0;
  const int a = user.operands[first];
  const int b = user.operands[first + 1];
  for (const auto& [constant, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (nodes[other].type == NumberType::integer && nodes[other].step != Step::constant &&
        is_whole_constant(constant)) {
      nodes[constant].type = NumberType::integer;
      nodes[constant].is_exact = true;
    }
  }
}

}  // namespace

int Formula::add(const Node& given) {
  nodes.push_back(given);
  Node& node = nodes.back();
  const Typing typing = traits_of(node.step).typing;
  if ((typing == Typing::picks || typing == Typing::compares) && node.operands[1] >= 0)
    adopt_whole_constants(nodes, node);
  if (typing == Typing::real) node.type = NumberType::real;
  const bool promotes = typing != Typing::compares && typing != Typing::integer;
  bool is_exact = node.step != Step::any_of && node.step != Step::unspecified;
  for (size_t slot = 0; slot < node.operands.size() && node.operands[slot] >= 0; ++slot) {
    const Node& operand = nodes[node.operands[slot]];
    if (promotes && !is_condition(node.step, slot)) node.type = std::max(node.type, operand.type);
    is_exact &= operand.is_exact;
  }
  node.is_exact = is_exact && node.type == NumberType::integer;
  return static_cast<int>(nodes.size()) - 1;
}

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
  const Step step = nodes[node].step;
  const auto [first, second, third] = nodes[node].operands;
  if (step == Step::input) return nodes[node].dtype == dtype;
  if (step == Step::select) {
    return is_movement(first, DType::boolean) && is_movement(second, dtype) &&
           is_movement(third, dtype);
  }
  return step == Step::constant || (traits_of(step).access == Access::movement &&
                                    is_movement(first, dtype) && is_movement(second, dtype));
}

bool Formula::is_integer() const {
  const auto is_exact = [&](const Output& output) { return nodes[output.node].is_exact; };
  return !is_float(result_dtype) && std::ranges::all_of(outputs, is_exact);
}

bool Formula::has_integer_operands() const {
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
