#include "operators/quantized/quantized_weights.h"

#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/requantization.h>

#include <algorithm>
#include <cmath>

#include "core/block_formats.h"

namespace opfuzz {
namespace {

/// A kernel's integer sums are at most this many times a term's activation, in units of the
/// weights' scale: a 6-bit level times an 8-bit factor, or a byte less its zero point.
constexpr double kLargestLevel = 0x1p13;

struct QuantizedRows {
  Value values;
  Value sizes;      ///< Of each element's parts, before they cancel.
  Value factors{};  ///< [m, blocks, 1]: the larger of the stored step and its reciprocal.
};

/// Each level is x over its block's step, rounded either way at a tie. With a zero point, that is
/// whole too, so it moves the range of the levels and not their places.
QuantizedRows quantized(const Value& x, const Activations& way) {
  const int64_t length = x.shape(1);
  const int64_t block = way.block == 0 ? length : std::min(way.block, length);
  const int64_t count = (length + block - 1) / block;
  const Value blocks = reshape(pad(x, 1, 0, count * block - length, 0), {x.shape(0), count, block});
  const Value reach = way.is_symmetric
                          ? max(abs(blocks), {2})
                          : maximum(max(blocks, {2}), 0) - minimum(min(blocks, {2}), 0);
  const auto levels = static_cast<double>(way.is_symmetric ? way.levels : 2 * way.levels + 1);
  // It may also be the reciprocal of levels / reach.
  const Value step = allow(reach / levels, {.roundings = 1});
  const Value inverse = 1 / select(reach > 0, step, 1);
  const Value stored = cast(way.scale, step);
  const Value values = round(within(blocks * inverse, 4 * levels * compute_roundoff(x))) * stored;
  const auto rows = [&](const Value& all) {
    return slice(reshape(broadcast_to(all, blocks.shape()), {x.shape(0), count * block}), 1,
                 {0, length, 1});
  };
  // A zero point takes the levels as far as the whole range, and a row of zeros gets a step of 1.
  return {rows(values), way.is_symmetric ? abs(x) : rows(select(reach > 0, reach, levels)),
          maximum(stored, inverse)};
}

Value group_sums(const Value& x, int64_t group) {
  return squeeze(sum(reshape(x, {x.shape(0), x.shape(1) / group, group}), {2}), {2});
}

}  // namespace

GroupedWeights weights_in_blocks(const Value& input) {
  Formula& formula = input.formula();
  const Elements& blocks = input.operand().values;
  const opfuzz_encoding& encoding = encoding_of(input.operand().dtype);
  const BlockFormat* format = block_format(input.operand().dtype);
  const int64_t group = format != nullptr ? format->group : encoding.elements;
  const int64_t per_block = encoding.elements / group;
  const int64_t count = blocks.size() / encoding.bytes;
  Elements sizes(DType::f32, count * per_block);
  Elements offsets(DType::f32, sizes.size());
  auto* const size = reinterpret_cast<float*>(sizes.data());
  auto* const offset = reinterpret_cast<float*>(offsets.data());
  const auto* values =
      reinterpret_cast<const float*>(formula.values(formula.nodes[input.node()]).data());
  BlockParts parts{};
  for (int64_t block = 0, at = 0; block < count; ++block) {
    if (format != nullptr)
      format->unpack(reinterpret_cast<const uint8_t*>(blocks.at(block * encoding.bytes)), parts);
    for (int64_t i = 0; i < per_block; ++i, ++at) {
      offset[at] = parts.offsets[i];
      // Kernels take signed levels as unsigned ones less their middle, which makes up to three
      // times as much.
      if (format != nullptr) {
        size[at] =
            std::fabs(parts.scales[i]) * static_cast<float>(format->highest - 2 * format->lowest) +
            std::fabs(offset[at]);
        continue;
      }
      size[at] = 0;
      for (const float value : std::span(values + at * group, group))
        size[at] = std::isnan(value) ? INFINITY : std::max(size[at], 3 * std::fabs(value));
    }
  }
  const bool are_finite =
      std::all_of(size, size + sizes.size(), [](float each) { return std::isfinite(each); });
  const Shape shape{input.shape(0), input.shape(1) / group};
  const bool has_offsets = format != nullptr && format->has_offsets;
  return {input, group, Value::known(formula, shape, std::move(sizes)),
          has_offsets ? Value::known(formula, shape, std::move(offsets)) : Value(), are_finite};
}

Value quantized_product(const Value& x, const GroupedWeights& weights, const Value& bias) {
  const int64_t length = x.shape(1);
  const Value plain = contract_then_add(x, weights.values, bias);
  if (length == 0) return plain;
  const std::optional<Activations>& way = x.numerics().activations;
  const QuantizedRows rows = way ? quantized(x, *way) : QuantizedRows{x, abs(x)};
  // A kernel may quantize on some paths only.
  Value y = way ? any_of(contract_then_add(rows.values, weights.values, bias), plain) : plain;

  // The parts cancel only once a group has been summed, and then each group's sum is scaled.
  const bool has_f64 = x.result_dtype() == DType::f64;
  const Format& sums = format_of(x.numerics().accumulate_dtype(has_f64));
  const double roundoff = std::max(sums.unit_roundoff(), compute_roundoff(x));
  const int64_t groups = length / weights.group;
  // Quantized activations are summed as integers.
  const auto depth = static_cast<double>((way ? 0 : weights.group) + groups + 6);
  const Value parts = contract(group_sums(rows.sizes, weights.group), weights.sizes);
  // The product of two scales may be subnormal, and an integer sum then magnifies its rounding.
  const double tiny = x.numerics().flush_subnormals.empty() ? sums.step : sums.min_normal;
  const double underflow =
      static_cast<double>(length) * tiny *
      (way && sums.max > 1e6 ? kLargestLevel * static_cast<double>(way->levels) : 1);
  Value slack = parts * (depth * roundoff) + underflow;
  // The bias may be in the accumulator before they have cancelled. An addition loses at most its
  // term.
  if (bias.present()) slack = slack + minimum(parts, abs(bias) * (depth * roundoff));
  // An integer holds no infinity or NaN, so what a kernel works out for a block must be finite.
  Value largest_stored =
      way ? maximum(max(abs(x), {1}), squeeze(max(rows.factors, {1}), {1})) : Value();
  if (way && weights.offsets.present() && way->scale != DType::f32) {
    // The offsets are multiplied by each block's sum, which is stored as its scale is. That takes
    // the place of the scale's own rounding.
    const Format& stored = format_of(way->scale);
    const Value block_sums = stored_as(
        way->scale, abs(group_sums(rows.values, weights.group)) * (1 + 2 * stored.unit_roundoff()));
    largest_stored = maximum(largest_stored, max(block_sums, {1}));
    const Value error = 2 * stored.unit_roundoff() * block_sums +
                        stored.step * static_cast<double>(weights.group * way->levels);
    slack = slack + contract(error, abs(weights.offsets));
  }
  const Value scale = maximum(scale_of(plain), parts / static_cast<double>(3 * length));
  y = within(y, slack);

  // A sum may overflow before it is scaled.
  const Value total = sum(abs(x), {1});

  y = unless_overflow(y, total * kLargestLevel);
  if (!weights.are_finite)
    y = select(reshape(max(weights.sizes, {1}), {weights.sizes.shape(0)}) < HUGE_VAL, y,
               unspecified(y));
  if (way) y = select(largest_stored < HUGE_VAL, y, unspecified(y));
  return with_scale(y, scale);
}

}  // namespace opfuzz
