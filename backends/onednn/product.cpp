#include "product.h"

#include "intermediates.h"

namespace backend {

void Product::matmul() const {
  run_with(dnnl::matmul::primitive_desc(cpu(), described(DNNL_ARG_SRC), described(DNNL_ARG_WEIGHTS),
                                        described(DNNL_ARG_BIAS), described(DNNL_ARG_DST),
                                        attributes));
}

void Product::inner_product() const {
  run_with(dnnl::inner_product_forward::primitive_desc(
      cpu(), kInference, described(DNNL_ARG_SRC), described(DNNL_ARG_WEIGHTS),
      described(DNNL_ARG_BIAS), described(DNNL_ARG_DST), attributes));
}

void Product::convolve(const Call& call) const {
  const Dims pads = call.ints("pads");
  run_with(dnnl::convolution_forward::primitive_desc(
      cpu(), kInference, dnnl::algorithm::convolution_direct, described(DNNL_ARG_SRC),
      described(DNNL_ARG_WEIGHTS), described(DNNL_ARG_BIAS), described(DNNL_ARG_DST),
      dims_of(call.ints("strides")), gaps(call.ints("dilations")),
      dims_of(pads.range(0, pads.rank() / 2)), dims_of(pads.range(pads.rank() / 2, pads.rank())),
      attributes));
}

void Product::deconvolve(const Call& call) const {
  const Dims pads = call.ints("pads");
  const Dims longer = call.ints("output_padding");
  run_with(dnnl::deconvolution_forward::primitive_desc(
      cpu(), kInference, dnnl::algorithm::deconvolution_direct, described(DNNL_ARG_SRC),
      described(DNNL_ARG_WEIGHTS), described(DNNL_ARG_BIAS), described(DNNL_ARG_DST),
      dims_of(call.ints("strides")), gaps(call.ints("dilations")), dims_of(pads.range(0, 2)),
      {pads[2] - longer[0], pads[3] - longer[1]}, attributes));
}

template <class Forward, class ByData, class ByWeights>
void Product::run_backward(dnnl::algorithm kind, const Call& call, const Dims& pads) const {
  const memory::dims strides = dims_of(call.ints("strides"));
  const memory::dims dilations = gaps(call.ints("dilations"));
  const memory::dims before = dims_of(pads.range(0, pads.rank() / 2));
  const memory::dims after = dims_of(pads.range(pads.rank() / 2, pads.rank()));
  const memory::desc g = described(DNNL_ARG_DIFF_DST);
  const typename Forward::primitive_desc hint(
      cpu(), kTraining, kind, described(DNNL_ARG_SRC), described(DNNL_ARG_WEIGHTS),
      described(DNNL_ARG_DIFF_BIAS), g, strides, dilations, before, after);
  run_with(typename ByData::primitive_desc(cpu(), kind, described(DNNL_ARG_DIFF_SRC),
                                           described(DNNL_ARG_WEIGHTS), g, strides, dilations,
                                           before, after, hint, attributes),
           DNNL_ARG_DIFF_SRC);
  run_with(typename ByWeights::primitive_desc(cpu(), kind, described(DNNL_ARG_SRC),
                                              described(DNNL_ARG_DIFF_WEIGHTS),
                                              described(DNNL_ARG_DIFF_BIAS), g, strides, dilations,
                                              before, after, hint, attributes),
           DNNL_ARG_DIFF_WEIGHTS);
}

void Product::convolve_backward(const Call& call) const {
  using namespace dnnl;
  run_backward<convolution_forward, convolution_backward_data, convolution_backward_weights>(
      algorithm::convolution_direct, call, call.ints("pads"));
}

void Product::deconvolve_backward(const Call& call) const {
  using namespace dnnl;
  Dims pads = call.ints("pads");
  for (const int axis : {0, 1}) pads[2 + axis] -= call.ints("output_padding")[axis];
  run_backward<deconvolution_forward, deconvolution_backward_data, deconvolution_backward_weights>(
      algorithm::deconvolution_direct, call, pads);
}

memory::desc Product::described(int argument) const {
  if (!arguments.contains(argument)) return {};
  memory::desc own = arguments.at(argument).get_desc();
  if (!rearranged_.contains(argument)) return own;
  return {own.get_dims(), own.get_data_type(), memory::format_tag::any};
}

void Product::run_with(const dnnl::primitive_desc& chosen, int result) const {
  Arguments passed = arguments;
  Intermediates intermediates;
  const auto allocate = [&](int argument) {
    const memory::desc layout = chosen.query_md(dnnl::query::exec_arg_md, argument);
    passed[argument] = memory(layout, cpu(), intermediates.allocate(layout.get_size()));
  };
  allocate(DNNL_ARG_SCRATCHPAD);
  for (const int argument : rearranged_) {
    if (chosen.query_md(dnnl::query::exec_arg_md, argument).is_zero()) continue;
    allocate(argument);
    // The output goes in too, so that elements that are never written keep their poison.
    reorder(arguments.at(argument), passed[argument]);
  }
  execute(dnnl::primitive(chosen), passed);
  intermediates.check_margins();
  if (rearranged_.contains(result)) reorder(passed[result], arguments.at(result));
}

memory grouped_filters(const Call& call, Operand filters) {
  const int64_t groups = call.integer("group");
  const int64_t per_group = filters.shape[0] / groups;
  filters.shape = Dims{groups} + filters.shape.with(0, per_group);
  filters.strides = Dims{per_group * filters.strides[0]} + filters.strides;
  return memory_of(filters);
}

memory turned_filters(const Call& call, const Operand& filters) {
  const memory grouped = grouped_filters(call, filters);
  return {grouped.get_desc().permute_axes({0, 2, 1, 3, 4}), cpu(), grouped.get_data_handle()};
}

}  // namespace backend
