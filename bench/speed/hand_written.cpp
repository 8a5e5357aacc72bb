#include <opfuzz/operators/define.h>

#include <random>

#include "kernels.h"
#include "peers.h"

namespace speed {
namespace {

using namespace opfuzz;

template <class T, size_t Inputs, class Kernel>
Peer loop(Kernel kernel) {
  struct Buffers {
    std::mt19937 random;
    std::vector<float> drawn;
    std::array<std::vector<T>, Inputs + 1> narrow;
    std::array<std::vector<double>, Inputs + 1> wide;
  };
  return [kernel, buffers = Buffers()](const Call& call) mutable {
    auto& [random, drawn, narrow, wide] = buffers;
    std::uniform_real_distribution<float> values(-4, 4);
    for (size_t slot = 0; slot <= Inputs; ++slot) {
      narrow[slot].resize((slot < Inputs ? call.inputs[slot] : call.outputs[0]).size());
      wide[slot].resize(narrow[slot].size());
      if (slot == Inputs) continue;
      // The conversions have loops of their own, so that they vectorise.
      drawn.resize(narrow[slot].size());
      for (float& value : drawn) value = values(random);
      std::ranges::copy(drawn, narrow[slot].begin());
      std::ranges::copy(narrow[slot], wide[slot].begin());
    }
    const auto run = [&]<class U, size_t... Slot>(std::array<std::vector<U>, Inputs + 1>& data,
                                                  std::index_sequence<Slot...>) {
      kernel(call, In<U>(data[Slot].data(), call.at(Slot).shape)...,
             Out<U>(data[Inputs].data(), call.outputs[0].shape));
    };
    run(narrow, std::make_index_sequence<Inputs>());
    run(wide, std::make_index_sequence<Inputs>());
    int64_t mismatches = 0;
    for (size_t i = 0; i < wide[Inputs].size(); ++i) {
      const double expected = wide[Inputs][i];
      mismatches += std::fabs(narrow[Inputs][i] - expected) > 1e-2 + 1e-2 * std::fabs(expected);
    }
    return mismatches;
  };
}

#define LOOP(name, inputs) \
  if (op == #name) return loop<T, inputs>([](const Call&, auto... all) { speed::name(all...); })
#define LOOP_WITH_ATTRIBUTES(name, inputs)                   \
  if (op == #name)                                           \
  return loop<T, inputs>([](const Call& call, auto... all) { \
    speed::name(all..., attributes_of<Attrs<#name>>(call));  \
  })

template <class T>
Peer loop_for(std::string_view op) {
  LOOP(add, 2);
  LOOP(exp, 1);
  LOOP(swiglu, 2);
  LOOP(softmax, 1);
  LOOP(rms_norm, 2);
  LOOP(layer_norm, 3);
  if constexpr (std::is_same_v<T, f32>) {
    LOOP(reduce_sum, 1);
    LOOP(transpose, 1);
    LOOP(matmul, 2);
    LOOP(conv2d, 3);
    LOOP_WITH_ATTRIBUTES(slice, 1);
    LOOP_WITH_ATTRIBUTES(pad, 1);
    LOOP_WITH_ATTRIBUTES(attention, 3);
  }
  throw Error("there is no hand-written loop for that");
}

}  // namespace

Peer hand_written_loop(std::string_view op, DType dtype) {
  if (dtype == DType::f32) return loop_for<f32>(op);
  return dtype == DType::f16 ? loop_for<f16>(op) : loop_for<bf16>(op);
}

int64_t sweep_exp_by_hand() {
  constexpr uint32_t kChunk = 1 << 16;
  std::vector<float> x(kChunk);
  std::vector<float> y(kChunk);
  int64_t mismatches = 0;
  for (uint64_t first = 0; first <= UINT32_MAX; first += kChunk) {
    for (uint32_t i = 0; i < kChunk; ++i)
      x[i] = std::bit_cast<float>(static_cast<uint32_t>(first) + i);
    speed::exp<float>({x.data(), {kChunk}}, {y.data(), {kChunk}});
    for (uint32_t i = 0; i < kChunk; ++i) {
      const auto expected = static_cast<float>(std::exp(double{x[i]}));
      mismatches += std::fabs(y[i] - expected) > 1e-30F + 1e-6F * expected;
    }
  }
  return mismatches;
}

}  // namespace speed
