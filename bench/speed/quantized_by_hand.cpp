// The usual test of a quantized kernel: random levels, fixed scales, the float operator in double,
// and one step of error allowed.

#include <random>

#include "peers.h"
#include "quantized_kernels.h"

namespace speed {
namespace {

using namespace opfuzz;

constexpr Quantization kInput{0.02F, 3};

struct Buffers {
  template <class T>
  In<T> drawn(const Shape& shape, std::vector<T>& to) {
    std::uniform_int_distribution<int> levels(-128, 127);
    to.resize(shape.product());
    for (T& level : to) level = static_cast<T>(levels(random));
    return {to.data(), shape};
  }

  In<double> dequantized(In<int8_t> x, size_t slot) {
    wide[slot].resize(x.size());
    fill(wide[slot].data(), x.size(), [from = x.data()](int64_t i) {
      return (from[i] - kInput.zero_point) * double{kInput.scale};
    });
    return {wide[slot].data(), x.shape()};
  }

  std::mt19937 random;
  std::array<std::vector<int8_t>, 3> narrow;
  std::array<std::vector<double>, 3> wide;
};

/// `kernel` and `reference` take two inputs and an output. A unary one ignores the second.
Peer loop(Quantization result, const auto& kernel, const auto& reference) {
  return [=, buffers = Buffers()](const Call& call) mutable {
    const Shape& shape = call.outputs[0].shape;
    const In<int8_t> a = buffers.drawn(call.inputs[0].shape, buffers.narrow[0]);
    const In<int8_t> b = buffers.drawn(call.inputs[3].shape, buffers.narrow[1]);
    std::vector<int8_t>& actual = buffers.narrow[2];
    std::vector<double>& expected = buffers.wide[2];
    actual.resize(shape.product());
    expected.resize(actual.size());
    kernel(a, kInput, b, kInput, Out<int8_t>(actual.data(), shape), result);
    reference(buffers.dequantized(a, 0), buffers.dequantized(b, 1),
              Out<double>(expected.data(), shape));
    int64_t mismatches = 0;
    for (size_t i = 0; i < actual.size(); ++i)
      mismatches +=
          std::fabs(actual[i] -
                    std::min(std::max(expected[i] / result.scale + result.zero_point, -128.0),
                             127.0)) > 1;
    return mismatches;
  };
}

Peer product_loop(Quantization result, const auto& product) {
  return loop(result, [=](auto... all) { on_levels(all..., product); }, product);
}

Peer linear_loop() {
  return [buffers = Buffers(), blocks = std::vector<uint8_t>(), x = std::vector<float>(),
          y = std::vector<float>()](const Call& call) mutable {
    const In<uint8_t> weight = buffers.drawn(call.inputs[1].shape, blocks);
    // An f16 scale of about 1 / 64.
    for (size_t at = 1; at < blocks.size(); at += kBlockBytes) blocks[at] = 0x24;
    std::uniform_real_distribution<float> values(-4, 4);
    x.resize(call.inputs[0].size());
    for (float& value : x) value = values(buffers.random);
    auto& [wide_x, unused, expected] = buffers.wide;
    wide_x.assign(x.begin(), x.end());
    y.resize(call.outputs[0].size());
    expected.resize(y.size());
    linear_q4_0<float>({x.data(), call.inputs[0].shape}, weight, {y.data(), call.outputs[0].shape});
    linear_q4_0<double>({wide_x.data(), call.inputs[0].shape}, weight,
                        {expected.data(), call.outputs[0].shape});
    int64_t mismatches = 0;
    for (size_t i = 0; i < y.size(); ++i)
      mismatches += std::fabs(y[i] - expected[i]) > 1e-2 + 1e-2 * std::fabs(expected[i]);
    return mismatches;
  };
}

}  // namespace

Peer quantized_loop(std::string_view op) {
  if (op == "qlinear_add") return loop({0.04F, -2}, qlinear_add, kAdd);
  if (op == "qlinear_mul") return product_loop({0.05F, -2}, kMul);
  if (op == "qlinear_matmul") return product_loop({0.8F, -2}, kMatmul);
  if (op == "qlinear_conv2d") return product_loop({0.8F, -2}, kConv2d);
  if (op == "qlinear_softmax") {
    return loop(
        {1.0F / 256, -128},
        [](auto x, auto of_x, auto, auto, auto y, auto of_y) { qlinear_softmax(x, of_x, y, of_y); },
        [](In<double> x, In<double>, Out<double> y) { softmax<double>(x, y); });
  }
  return op == "linear" ? linear_loop() : nullptr;
}

}  // namespace speed
