// The backward pass of a movement: its naive kernel moves positions, which say where each incoming
// element goes.

#include <opfuzz/model/operator.h>

#include <numeric>

#include "backward.h"

namespace naive {
namespace {

void scatter_back(const opfuzz_call& call, const Operator& op) {
  const std::vector<AnyTensor> in = any_tensors(call.inputs, call.types, call.num_inputs);
  const std::vector<AnyTensor> out =
      any_tensors(call.outputs, call.types + call.num_inputs, call.num_outputs);
  const size_t own = op.signature.own_inputs(in.size());
  const size_t results = (in.size() - own) / 2;
  // Positions start at an odd, large number, so that no filler can be taken for one.
  constexpr double kFirst = 0x1p40 + 1;
  std::vector<DLTensor> tensors(call.inputs, call.inputs + own + results);
  std::vector<const char*> types(call.types, call.types + own + results);
  std::vector<std::vector<double>> positions(tensors.size());
  std::vector<Strides> strides(tensors.size());
  std::vector<double> starts{kFirst};
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (i < own && !op.signature.input(i).text.has_gradient()) continue;
    positions[i].resize(in[i].shape().product() + 1);
    std::iota(positions[i].begin(), positions[i].end(), starts.back());
    if (i < own) starts.push_back(positions[i].back());
    strides[i] = dense_strides(in[i].shape());
    tensors[i].data = positions[i].data();
    tensors[i].byte_offset = 0;
    tensors[i].strides = strides[i].begin();
    tensors[i].dtype = {kDLFloat, 64, 1};
    types[i] = "f64";
  }
  opfuzz_call forward = call;
  forward.inputs = tensors.data();
  forward.outputs = tensors.data() + own;
  forward.num_inputs = own;
  forward.num_outputs = results;
  forward.types = types.data();
  run_naive(op.forward->name, forward);
  report_shape(out[0].shape());  // In place of what the forward kernel reported.
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (size_t result = 0; result < results; ++result) {
      size_t next = 0;
      for (const Index& i : indices(in[own + result].shape())) {
        const double position = positions[own + result][next++];
        if (!(position >= kFirst && position < starts.back())) continue;
        const auto input =
            static_cast<size_t>(std::ranges::upper_bound(starts, position) - starts.begin() - 1);
        pass.add(input, unravel(static_cast<int64_t>(position - starts[input]), out[input].shape()),
                 pass.input(own + results + result, i));
      }
    }
  });
}

}  // namespace

bool add_backward_of_movement(const char* op) {
  return Declaration().add(op, [](const opfuzz_call& call, const void* /*row*/) {
    scatter_back(call, find_operator(call.op));
    return true;
  });
}

namespace {

const bool kAreAdded = std::ranges::all_of(
    std::array{"slice_backward", "transpose_backward", "pad_backward", "concat_backward",
               "split_backward", "gather_backward", "expand_backward", "tile_backward",
               "where_backward", "depth_to_space_backward"},
    add_backward_of_movement);

}  // namespace
}  // namespace naive
