#include <algorithm>

#include "../translation.h"

namespace opfuzz::test {
namespace {

int window_axes(const NodeCase& node) { return node.inputs[0].shape.rank() - 2; }

/// The pads that give ceil(extent / stride) places.
std::string same_pads(const NodeCase& node, bool extra_comes_last) {
  const Dims kernel = dims_in(node.attributes.at("kernel_shape"));
  const Dims strides = dims_in(node.attributes.at("strides"));
  const int axes = window_axes(node);
  Dims pads = Dims::filled(2 * axes, 0);
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t extent = node.inputs[0].shape[2 + axis];
    const int64_t total = (extent - 1) / strides[axis] * strides[axis] + kernel[axis] - extent;
    pads[axis] = extra_comes_last ? total / 2 : total - total / 2;
    pads[axes + axis] = total - pads[axis];
  }
  return toml_of(pads);
}

void complete_windows(NodeCase& node) {
  const std::string ones = toml_of(Dims::filled(window_axes(node), 1));
  node.attributes.insert({{"strides", ones},
                          {"dilations", ones},
                          {"pads", toml_of(Dims::filled(2 * window_axes(node), 0))}});
  const std::string mode = take_attribute(node, "auto_pad", "");
  if (mode.starts_with("'SAME")) node.attributes["pads"] = same_pads(node, mode == "'SAME_UPPER'");
}

void complete_convolution(NodeCase& node) {
  complete_windows(node);
  node.attributes.erase("kernel_shape");
  if (node.op == "conv2d") node.op = "conv" + std::to_string(window_axes(node)) + "d";
}

void complete_pool(NodeCase& node) {
  if (window_axes(node) != 2) throw Error("pools have two axes");
  complete_windows(node);
  // It concerns an output that opfuzz lacks.
  node.attributes.erase("storage_order");
  if (node.op == "avg_pool2d") require_plain(node, "dilations", "[1, 1]");
}

/// The result's size says what output_shape and auto_pad ask for: a crop, or a longer end.
void complete_transposed(NodeCase& node) {
  if (window_axes(node) != 2) throw Error("transposed convolutions have two axes");
  const bool is_sized =
      node.attributes.erase("output_shape") + node.attributes.erase("auto_pad") > 0;
  complete_convolution(node);
  if (!is_sized) return;
  const Dims strides = dims_in(node.attributes.at("strides"));
  Dims pads = Dims::filled(4, 0);
  Dims longer = Dims::filled(2, 0);
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t excess = (node.inputs[0].shape[2 + axis] - 1) * strides[axis] +
                           node.inputs[1].shape[2 + axis] - node.outputs[0].shape[2 + axis];
    longer[axis] = std::max<int64_t>(-excess, 0);
    pads[axis] = (excess + longer[axis]) / 2;
    pads[2 + axis] = excess + longer[axis] - pads[axis];
  }
  node.attributes["pads"] = toml_of(pads);
  node.attributes["output_padding"] = toml_of(longer);
}

/// Scales stand for sizes only where they give whole ones.
void resize_by_sizes(NodeCase& node) {
  require_plain(node, "antialias", "0");
  require_plain(node, "exclude_outside", "0");
  require_plain(node, "keep_aspect_ratio_policy", "'stretch'");
  const Shape& shape = node.outputs[0].shape;
  const Dims axes = dims_in(take_attribute(node, "axes", "[0, 1, 2, 3]"));
  const Operand& scales = node.inputs.at(2);
  for (int64_t i = 0; i < scales.size(); ++i) {
    if (scales.values.value(i) * node.inputs[0].shape[axes[i]] != shape[axes[i]])
      throw Error("a scale gives no whole size");
  }
  node.inputs.resize(1);
  node.attributes.erase("extrapolation_value");
  node.attributes["sizes"] = toml_of(shape.range(2, 4));
}

[[maybe_unused]] const bool kAdded = add_translations(
    {{"Conv", {.op = "conv2d", .edit = complete_convolution}},
     {"QLinearConv",
      {.op = "qlinear_conv2d",
       .edit =
           [](NodeCase& node) {
             complete_convolution(node);
             drop_unit_axes_of_parameters(node);
           }}},
     {"ConvTranspose",
      {.op = "conv_transpose2d",
       .defaults = {{"output_padding", "[0, 0]"}},
       .edit = complete_transposed}},
     {"MaxPool", {.op = "max_pool2d", .edit = complete_pool}},
     {"AveragePool", {.op = "avg_pool2d", .edit = complete_pool}},
     {"GlobalMaxPool", {.op = "adaptive_max_pool2d", .defaults = {{"output_size", "[1, 1]"}}}},
     {"GlobalAveragePool", {.op = "adaptive_avg_pool2d", .defaults = {{"output_size", "[1, 1]"}}}},
     {"Resize",
      {.defaults = {{"mode", "'nearest'"},
                    {"coordinate_transformation_mode", "'half_pixel'"},
                    {"nearest_mode", "'round_prefer_floor'"},
                    {"cubic_coeff_a", "-0.75"}},
       .edit = resize_by_sizes}}});

}  // namespace
}  // namespace opfuzz::test
