#include <opfuzz/model/formula.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

static_assert(detail::kStepTraits.size() <= 64);
constexpr uint64_t bit_of(Step step) { return uint64_t{1} << static_cast<unsigned>(step); }

constexpr uint64_t kStepsThatRound = [] {
  uint64_t steps = 0;
  for (size_t i = 0; i < detail::kStepTraits.size(); ++i) {
    if (rounds(static_cast<Step>(i))) steps |= bit_of(static_cast<Step>(i));
  }
  return steps;
}();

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

bool promotes(Typing typing) { return typing != Typing::compares && typing != Typing::integer; }

[[gnu::noinline]] void infer_type(std::vector<Node>& nodes, Node& node, Typing typing) {
  if ((typing == Typing::picks || typing == Typing::compares) && node.operands[1] >= 0)
    adopt_whole_constants(nodes, node);
  // A sum that saturates depends on its order.
  bool is_exact = node.step != Step::any_of && node.step != Step::unspecified &&
                  !(is_reduction(node.step) && node.saturates);
  for_each_operand(node, [&](size_t slot, int operand) {
    if (promotes(typing) && !is_condition(node.step, slot))
      node.type = std::max(node.type, nodes[operand].type);
    is_exact &= nodes[operand].is_exact;
  });
  node.is_exact = is_exact && node.type == NumberType::integer;
}

}  // namespace

int Formula::add(const Node& given) {
  const auto id = static_cast<int>(nodes.size());
  Node& node = nodes.emplace_back(given);
  steps_in_use_ |= bit_of(node.step);
  const Typing typing = traits_of(node.step).typing;
  // One real operand usually settles it, unless that is a constant, which may yet become an
  // integer.
  const int first = node.operands[is_condition(node.step, 0) ? 1 : 0];
  if (typing == Typing::real ||
      (promotes(typing) && first >= 0 && nodes[first].type == NumberType::real &&
       nodes[first].step != Step::constant)) {
    node.type = NumberType::real;
  } else if (node.type == NumberType::integer) {
    infer_type(nodes, node, typing);
  }
  return id;
}

void Formula::reset(const Call& for_call, DType result, const Numerics& declared) {
  call = &for_call;
  own_inputs = for_call.inputs.size();
  later_inputs.clear();
  keeps_gradients = false;
  gradients.clear();
  numerics = &declared;
  magnitudes.clear();
  decoded_inputs.clear();
  result_dtype = result;
  nodes.clear();
  maps.clear();
  pieces.clear();
  known.clear();
  outputs.clear();
  rows.clear();
  is_checked = false;
  reads_values = false;
  steps_in_use_ = 0;
}

void Formula::prune() {
  // A node's new number, or -1. Those that are needed are first marked with 0.
  std::vector<int> renamed(nodes.size(), -1);
  const auto each_root = [&](const auto& visit) {
    for (Output& output : outputs) {
      visit(output.node);
      if (output.scale >= 0) visit(output.scale);
    }
    for (auto& [node, input] : decoded_inputs) visit(node);
  };
  each_root([&](int id) { renamed[id] = 0; });
  for (size_t id = nodes.size(); id-- > 0;) {
    if (renamed[id] == 0)
      for_each_operand(nodes[id], [&](size_t, int operand) { renamed[operand] = 0; });
  }
  int kept = 0;
  steps_in_use_ = 0;
  for (size_t id = 0; id < nodes.size(); ++id) {
    if (renamed[id] < 0) continue;
    Node& node = nodes[kept] = nodes[id];
    for (int& operand : node.operands) operand = operand < 0 ? operand : renamed[operand];
    steps_in_use_ |= bit_of(node.step);
    renamed[id] = kept++;
  }
  nodes.resize(kept);
  each_root([&](int& id) { id = renamed[id]; });
  magnitudes.clear();
  gradients.clear();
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
    return input.present && (is_float(input.dtype) || is_block(input.dtype));
  });
}

bool Formula::computes() const { return (steps_in_use_ & kStepsThatRound) != 0; }

const Node* Formula::find(std::initializer_list<Step> steps) const {
  uint64_t wanted = 0;
  for (const Step step : steps) wanted |= bit_of(step);
  if ((wanted & steps_in_use_) == 0) return nullptr;
  return &*std::ranges::find_if(
      nodes, [=](const Node& node) { return (bit_of(node.step) & wanted) != 0; });
}

}  // namespace opfuzz
