#include <algorithm>

#include "../translation.h"

namespace opfuzz::test {
namespace {

void complete_slice(NodeCase& node) {
  const int count = dims_in(node.attributes.at("starts")).rank();
  node.attributes.insert(
      {{"axes", toml_of(all_axes(count))}, {"steps", toml_of(Dims::filled(count, 1))}});
}

void reverse_axes_by_default(NodeCase& node) {
  Dims reversed = all_axes(node.inputs[0].shape.rank());
  std::ranges::reverse(reversed);
  node.attributes.emplace("perm", toml_of(reversed));
}

/// Only the last part may be smaller.
void split_evenly_by_default(NodeCase& node) {
  node.attributes.erase("num_outputs");
  const int64_t extent = node.inputs[0].shape[std::stoi(node.attributes.at("axis"))];
  const auto parts = std::ssize(node.outputs);
  const int64_t size = (extent + parts - 1) / parts;
  node.attributes.emplace(
      "split",
      toml_of(Dims::filled(static_cast<int>(parts), size).with(-1, extent - (parts - 1) * size)));
}

void pad_every_axis(NodeCase& node) {
  const int rank = node.inputs[0].shape.rank();
  const Dims axes = dims_in(take_attribute(node, "axes", toml_of(all_axes(rank))));
  const Dims given = dims_in(node.attributes.at("pads"));
  Dims pads = Dims::filled(2 * rank, 0);
  for (int i = 0; i < given.rank(); ++i)
    pads[normalize_axis(axes[i % axes.rank()], rank) + (i < axes.rank() ? 0 : rank)] = given[i];
  node.attributes["pads"] = toml_of(pads);
}

const Attributes kScatterDefaults{{"axis", "0"}, {"reduction", "'none'"}};

[[maybe_unused]] const bool kAdded = add_translations(
    {{"Slice", {.inputs = {"starts", "ends", "axes", "steps"}, .edit = complete_slice}},
     {"Transpose", {.edit = reverse_axes_by_default}},
     {"Split", {.inputs = {"split"}, .defaults = {{"axis", "0"}}, .edit = split_evenly_by_default}},
     {"Pad",
      {.inputs = {"pads", "value", "axes"},
       .defaults = {{"mode", "'constant'"}, {"value", "0"}},
       .edit = pad_every_axis}},
     {"Expand", {.inputs = {"shape"}}},
     {"Tile", {.inputs = {"repeats"}}},
     {"DepthToSpace", {.defaults = {{"mode", "'DCR'"}}}},
     {"Gather", {.defaults = {{"axis", "0"}}}},
     {"GatherElements", {.defaults = {{"axis", "0"}}}},
     {"Scatter", {.defaults = kScatterDefaults}},
     {"ScatterElements", {.op = "scatter", .defaults = kScatterDefaults}},
     {"Trilu", {.inputs = {"k"}, .defaults = {{"k", "0"}, {"upper", "1"}}}}});

}  // namespace
}  // namespace opfuzz::test
