#include "../translation.h"

namespace opfuzz::test {
namespace {

Translation reduction(const std::string& op = "") {
  const auto list_axes = [](NodeCase& node) {
    const bool is_noop = take_attribute(node, "noop_with_empty_axes", "0") == "1";
    const std::string axes = take_attribute(node, "axes", "[]");
    node.attributes["axes"] =
        axes == "[]" && !is_noop ? toml_of(all_axes(node.inputs[0].shape.rank())) : axes;
  };
  return {.op = op, .inputs = {"axes"}, .edit = list_axes};
}

const Translation kPlaceOfExtreme{.defaults = {{"axis", "0"}}, .edit = [](NodeCase& node) {
                                    require_plain(node, "select_last_index", "0");
                                  }};

/// In training, the given statistics only lead to the running ones, which opfuzz leaves out.
void choose_batch_norm(NodeCase& node) {
  if (take_attribute(node, "training_mode", "0") == "0") return;
  node.op = "batch_norm_training";
  node.inputs.resize(3);
}

/// Spaces mean nothing, and the result of a dot product may be left out.
void spell_equation_out(NodeCase& node) {
  std::string& equation = node.attributes.at("equation");
  std::erase(equation, ' ');
  if (equation == "'i,i'") equation = "'i,i->'";
}

[[maybe_unused]] const bool kAdded =
    add_translations({{"ReduceSum", reduction()},
                      {"ReduceMean", reduction()},
                      {"ReduceMax", reduction()},
                      {"ReduceMin", reduction()},
                      {"ReduceProd", reduction()},
                      {"ReduceL1", reduction()},
                      {"ReduceL2", reduction()},
                      {"ReduceLogSumExp", reduction("logsumexp")},
                      {"ArgMax", kPlaceOfExtreme},
                      {"ArgMin", kPlaceOfExtreme},
                      {"CumSum", {.inputs = {"axis"}}},
                      {"CumProd", {.inputs = {"axis"}}},
                      {"LayerNormalization", {"layer_norm"}},
                      {"GroupNormalization", {"group_norm"}},
                      {"InstanceNormalization", {"instance_norm"}},
                      {"BatchNormalization", {.op = "batch_norm", .edit = choose_batch_norm}},
                      {"LpNormalization",
                       {.op = "l2_normalize",
                        .defaults = {{"epsilon", "1e-12"}},
                        .edit = [](NodeCase& node) { require_plain(node, "p", "2"); }}},
                      {"Einsum", {.edit = spell_equation_out}}});

}  // namespace
}  // namespace opfuzz::test
