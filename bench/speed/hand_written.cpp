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
    std::array<std::vector<T>, Inputs + 1> narrow;
    std::array<std::vector<double>, Inputs + 1> wide;
  };
  return [kernel, buffers = Buffers()](const Call& call) mutable {
    auto& [random, narrow, wide] = buffers;
    std::uniform_real_distribution<float> values(-4, 4);
    for (size_t slot = 0; slot <= Inputs; ++slot) {
      narrow[slot].resize(call.at(slot).size());
      wide[slot].resize(call.at(slot).size());
      for (size_t i = 0; slot < Inputs && i < wide[slot].size(); ++i)
        wide[slot][i] = narrow[slot][i] = values(random);
    }
    const auto run = [&]<class U, size_t... Slot>(std::array<std::vector<U>, Inputs + 1>& data,
                                                  std::index_sequence<Slot...>) {
      kernel(In<U>(data[Slot].data(), call.at(Slot).shape)...,
             Out<U>(data[Inputs].data(), call.at(Inputs).shape));
    };
    run(narrow, std::make_index_sequence<Inputs>());
    run(wide, std::make_index_sequence<Inputs>());
    int64_t mismatches = 0;
    for (size_t i = 0; i < wide[Inputs].size(); ++i) {
      mismatches +=
          std::fabs(narrow[Inputs][i] - wide[Inputs][i]) <= 1e-2 + 1e-2 * std::fabs(wide[Inputs][i])
              ? 0
              : 1;
    }
    return mismatches;
  };
}

template <class T>
Peer loop_for(std::string_view op) {
  if (op == "add") return loop<T, 2>([](auto... tensors) { add(tensors...); });
  if (op == "swiglu") return loop<T, 2>([](auto... tensors) { swiglu(tensors...); });
  if (op == "softmax") return loop<T, 1>([](auto... tensors) { softmax(tensors...); });
  if (op == "rms_norm") return loop<T, 2>([](auto... tensors) { rms_norm(tensors...); });
  if constexpr (std::is_same_v<T, f32>) {
    if (op == "exp") return loop<T, 1>([](auto... tensors) { speed::exp(tensors...); });
    if (op == "reduce_sum") return loop<T, 1>([](auto... tensors) { reduce_sum(tensors...); });
    if (op == "transpose") return loop<T, 1>([](auto... tensors) { transpose(tensors...); });
    if (op == "matmul") return loop<T, 2>([](auto... tensors) { matmul(tensors...); });
  }
  throw Error("there is no hand-written loop for that");
}

}  // namespace

Peer hand_written_loop(std::string_view op, DType dtype) {
  if (dtype == DType::f32) return loop_for<f32>(op);
  return dtype == DType::f16 ? loop_for<f16>(op) : loop_for<bf16>(op);
}

}  // namespace speed
