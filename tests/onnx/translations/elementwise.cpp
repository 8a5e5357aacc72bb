#include <fmt/format.h>

#include "../translation.h"

namespace opfuzz::test {
namespace {

std::string exactly(double value) { return fmt::format("{}", value); }

void open_bounds_by_default(NodeCase& node) {
  const DType dtype = node.inputs[0].dtype;
  node.attributes.insert(
      {{"min", exactly(lowest_of(dtype))}, {"max", exactly(format_of(dtype).max)}});
}

void take_type_from_result(NodeCase& node) {
  node.attributes.erase("to");
  node.inputs.resize(1);
}

void require_one_type(NodeCase& node) {
  if (node.inputs[0].dtype != node.inputs[1].dtype)
    throw Error("the exponent has another type than the base");
}

[[maybe_unused]] const bool kAdded = add_translations(
    {{"Cast", {.edit = take_type_from_result}},
     {"CastLike", {.op = "cast", .edit = take_type_from_result}},
     {"Clip", {.inputs = {"min", "max"}, .edit = open_bounds_by_default}},
     {"Pow", {.edit = require_one_type}},
     {"Max", {"maximum"}},
     {"Min", {"minimum"}},
     {"Mod", {.defaults = {{"fmod", "0"}}}},
     {"LessOrEqual", {"less_equal"}},
     {"GreaterOrEqual", {"greater_equal"}},
     {"IsInf", {.defaults = {{"detect_negative", "1"}, {"detect_positive", "1"}}}},
     {"And", {"logical_and"}},
     {"Or", {"logical_or"}},
     {"Xor", {"logical_xor"}},
     {"Not", {"logical_not"}},
     {"Gelu", {.defaults = {{"approximate", "'none'"}}}},
     {"Swish", {.op = "silu", .edit = [](NodeCase& node) { require_plain(node, "alpha", "1"); }}},
     {"LeakyRelu", {.defaults = {{"alpha", exactly(0.01F)}}}},
     {"HardSigmoid", {.defaults = {{"alpha", exactly(0.2F)}, {"beta", "0.5"}}}},
     {"Selu", {.defaults = {{"alpha", exactly(1.67326319F)}, {"gamma", exactly(1.05070102F)}}}}});

}  // namespace
}  // namespace opfuzz::test
