#include "operators/quantized/qlinear.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

constexpr double kLargestProduct = 255 * 255;

double mean_of(const Elements& values, int64_t most_samples, const auto& term) {
  // An odd step meets every column of most shapes.
  const int64_t step = values.size() / most_samples | 1;
  double total = 0;
  double count = 0;
  for (int64_t i = 0; i < values.size(); i += step, ++count)
    total += term(static_cast<double>(values.value(i)));
  return count == 0 ? 0 : total / count;
}

}  // namespace

void take_quantized(OperatorDraft& op) {
  op.types = op.result_types = kBytes;
  op.multipliers = {{}};
  const std::vector<OperandSpec>& inputs = op.signature.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OperandText& text = inputs[i].text;
    if (text.role == TypeRole::weights) op.weight_types = kBytes;
    if (text.name.ends_with("_zero_point")) {
      op.hints[i].part = Part::zero_point;
    } else if (text.name.ends_with("_scale")) {
      op.hints[i].part = Part::scale;
      if (text.name == "y_scale") op.result_scale = i;
      if (text.name != "y_scale") op.multipliers[0].push_back(i);
    } else if (!text.fixed_type) {
      op.hints[i].part = Part::levels;
    }
  }
  op.adjust_shapes = [others = op.adjust_shapes, hints = op.hints](Choices& choices,
                                                                   Binding& binding) {
    if (others) others(choices, binding);
    // A kernel may declare the rank of the scale, and its zero point follows.
    for (size_t i = 1; i < hints.size(); ++i) {
      if (hints[i].part == Part::zero_point) binding.forms[i] = binding.forms[i - 1];
    }
  };
}

Value parameter(const Value& zero_point, const Shape& shape) {
  if (zero_point.size() != 1) return reshape(zero_point, shape);
  return zero_point.has_values() ? static_cast<int64_t>(zero_point.operand().values.value(0)) : 0;
}

Value centred(const Value& levels, const Value& scale, const Value& zero_point,
              const Shape& shape) {
  require(scale.shape() == zero_point.shape(), "a scale and its zero point differ in shape");
  return kept_exact(levels - parameter(zero_point, shape));
}

Totals with_bias(const Value& products, int64_t length, const Value& bias,
                 const Shape& bias_shape) {
  const double largest = kLargestProduct * static_cast<double>(length);
  // The casts keep the sums from being done in floats.
  if (!bias.present()) return {cast(DType::i64, products), largest};
  const Elements& values = bias.operand().values;
  long double largest_bias = 0;
  for (int64_t i = 0; i < values.size(); ++i)
    largest_bias = std::max(largest_bias, std::fabs(values.value(i)));
  const Value each = reshape(bias, bias_shape);
  // Scaled apart, the bias and the products each have up to five roundings of the bias's size.
  constexpr int kRoundings = 10;
  return {cast(DType::i64, products + each), largest + static_cast<double>(largest_bias),
          cast(DType::i64, kRoundings * abs(each))};
}

Totals product_of(const Value& a, const Value& b) { return {kept_exact(a * b), kLargestProduct}; }

Moments::Moments(const Call& call, size_t levels) {
  constexpr int64_t kSamples = 24;
  constexpr int64_t kFewSamples = 4;
  const Elements& values = call.inputs[levels].values;
  const double zero_point = mean_of(call.inputs[levels + 2].values, kFewSamples, std::identity());
  const double middle = mean_of(values, kSamples, std::identity());
  mean = values.size() == 0 ? 0 : middle - zero_point;
  deviation = std::sqrt(
      mean_of(values, kSamples, [&](double level) { return (level - middle) * (level - middle); }));
  scale = mean_of(call.inputs[levels + 1].values, kFewSamples, std::identity());
}

void set_exponent(Elements& scale, int exponent) {
  scale.set(0, std::ldexp(scale.value(0), exponent - std::ilogb(scale.value(0))));
}

void fit_result_scale(Choices& choices, Call& call, size_t position, double mean,
                      double deviation) {
  Elements& scale = call.inputs[position].values;
  const Elements& zero_point = call.inputs[position + 1].values;
  const auto point = static_cast<double>(zero_point.value(0));
  // The steps on the side of the zero point where most results lie.
  const double above = format_of(zero_point.dtype()).max - point;
  const double below = point - lowest_of(zero_point.dtype());
  const double room = std::max(
      std::fabs(mean) > deviation ? (mean > 0 ? above : below) : std::min(above, below), 32.0);
  // Now and then most results saturate, or lie within a few steps.
  const double reach = (std::fabs(mean) + 2 * deviation) *
                       choices.pick({1.0, 1.0, 1.0, 1.0, 1.5, 1.5, 2.0, 4.0, 16.0, 0.25});
  const double fitted = std::clamp(reach / room, 0x1p-39, 0x1p39);
  // Give or take the last bits.
  const auto is_power = [](const Operand& input) {
    return input.dtype != DType::f32 || input.size() == 0 ||
           (input.values.bits(0) + 2) % (1 << 23) < 4;
  };
  const double power = std::ldexp(2.0, std::ilogb(fitted));
  scale.set(0, std::ranges::all_of(call.inputs, is_power) ? power
                                                          : fitted * (1 + choices.fraction() / 8));
}

void fit_to_products(Choices& choices, Call& call, int64_t length) {
  constexpr size_t kResultScale = 6;
  constexpr size_t kBias = 8;
  const Moments a(call, 0);
  const Moments b(call, 3);
  const auto terms = static_cast<double>(length);
  const double mean = terms * a.mean * b.mean;
  double deviation =
      std::sqrt(terms * (a.deviation * a.deviation * (b.deviation * b.deviation + b.mean * b.mean) +
                         a.mean * a.mean * b.deviation * b.deviation));
  bool is_extreme = false;
  if (call.inputs.size() > kBias && call.inputs[kBias].size() > 0) {
    // The largest biases take a total to the very end of 32 bits, and no further.
    const double most = std::max(INT32_MAX - kLargestProduct * terms, 0.0);
    is_extreme = choices.percent(9);
    const double reach = std::min(
        is_extreme ? most
                   : (deviation + std::fabs(mean) / 4 + 2) * choices.pick({0.25, 1.0, 1.0, 4.0}),
        most);
    Choices bulk(choices.bits(4));
    Elements& bias = call.inputs[kBias].values;
    for (int64_t i = 0; i < bias.size(); ++i) {
      const double share = is_extreme && bulk.percent(40) ? bulk.sign() : 2 * bulk.fraction() - 1;
      bias.set_bits(i, static_cast<uint64_t>(static_cast<int64_t>(share * reach)));
    }
    deviation += reach / 2;
  }
  // A multiplier of 1 or more takes other code in most kernels, and is rare in models.
  const double least = choices.percent(12) ? 4 : 128;
  const double unit = a.scale * b.scale;
  // Only near 1 does a multiplier take the largest totals close to the end of 32 bits too.
  if (is_extreme && choices.percent(25))
    return call.inputs[kResultScale].values.set(
        0, std::clamp(unit * (0.5 + 1.5 * choices.fraction()), 0x1p-39, 0x1p39));
  fit_result_scale(choices, call, kResultScale, mean * unit,
                   std::max(deviation, least - std::fabs(mean) / 2) * unit);
}

}  // namespace opfuzz
