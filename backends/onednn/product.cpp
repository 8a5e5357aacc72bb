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

memory::desc Product::described(int argument) const {
  if (!arguments.contains(argument)) return {};
  memory::desc own = arguments.at(argument).get_desc();
  if (!rearranged_.contains(argument)) return own;
  return {own.get_dims(), own.get_data_type(), memory::format_tag::any};
}

void Product::run_with(const dnnl::primitive_desc& chosen) const {
  Arguments passed = arguments;
  Intermediates intermediates;
  const auto allocate = [&](int argument) {
    const memory::desc layout = chosen.query_md(dnnl::query::exec_arg_md, argument);
    passed[argument] = memory(layout, cpu(), intermediates.allocate(layout.get_size()));
  };
  allocate(DNNL_ARG_SCRATCHPAD);
  for (const int argument : rearranged_) {
    allocate(argument);
    // The output goes in too, so that elements that are never written keep their poison.
    reorder(arguments.at(argument), passed[argument]);
  }
  execute(dnnl::primitive(chosen), passed);
  intermediates.check_margins();
  if (rearranged_.contains(DNNL_ARG_DST)) reorder(passed[DNNL_ARG_DST], arguments.at(DNNL_ARG_DST));
}

memory grouped_filters(const Call& call, Operand filters) {
  const int64_t groups = call.integer("group");
  const int64_t per_group = filters.shape[0] / groups;
  filters.shape = Dims{groups} + filters.shape.with(0, per_group);
  filters.strides = Dims{per_group * filters.strides[0]} + filters.strides;
  return memory_of(filters);
}

}  // namespace backend
