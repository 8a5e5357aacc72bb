// A quantizer has many right answers, so it is judged by two properties.

#include <opfuzz/operators/define.h>
#include <opfuzz/oracles/inspection.h>

#include <algorithm>
#include <cmath>

#include "core/block_formats.h"
#include "core/scale_fields.h"

namespace opfuzz {
namespace {

using Values = std::span<const long double>;

/// What a block may lose because its scales are rounded as they are stored.
struct StoredScales {
  explicit StoredScales(DType dtype) {
    const ScaleFields fields(encoding_of(dtype));
    const BlockFormat* format = block_format(dtype);
    levels = format != nullptr ? std::max(format->highest, -format->lowest) : 128;
    // An encoding that does not say has, at worst, f16.
    const Format& stored = fields.count > 0 ? fields.format : format_of(DType::f16);
    // Narrower scales are so coarse that quantizers must pick the levels after rounding them.
    relative = fields.count == 0 || fields.is_ieee ? stored.unit_roundoff() : 0;
    // The K types multiply the stored scale by a factor of up to 7 bits.
    const bool has_factors =
        format == nullptr || format->encoding.elements / format->group > fields.count;
    step = stored.step * (has_factors ? 128 : 1);
    most = std::min(stored.max, 0x1p60);
  }

  double levels;    ///< The largest magnitude of a level.
  double relative;  ///< The error of a scale,
  double step;      ///< and of a subnormal one.
  double most;      ///< Values up to this need no scale that overflows, even when they are squared.
};

long double distance_to_nearest(const BlockFormat& format, long double x, long double scale) {
  if (scale == 0) return std::fabs(x);
  if (format.magnitudes.empty())
    return std::fabs(
        x - scale * std::clamp<long double>(std::rint(x / scale), format.lowest, format.highest));
  long double nearest = HUGE_VALL;
  for (const int8_t level : format.magnitudes)
    nearest = std::min(nearest, std::fabs(std::fabs(x) - std::fabs(scale) * level));
  return nearest;
}

void expect_nearest_levels(Inspection& item, const BlockFormat& format, const StoredScales& stored,
                           const uint8_t* block, Values x, Values y, long double largest) {
  BlockParts parts{};
  format.unpack(block, parts);
  for (size_t start = 0, group = 0; start < x.size(); start += format.group, ++group) {
    const long double scale = parts.scales[group];
    const long double offset = parts.offsets[group];
    long double excess = 0;
    for (size_t i = start; i < start + format.group; ++i)
      excess = std::max(excess,
                        std::fabs(x[i] - y[i]) - distance_to_nearest(format, x[i] - offset, scale));
    // The levels may have been picked before the scale was rounded. That moves each of two
    // candidates by the scale's error.
    const long double size = std::fabs(scale) * stored.levels + std::fabs(offset);
    const long double moved = size * (stored.relative + 4 * item.precision.roundoff) +
                              (stored.relative > 0 ? stored.step * (stored.levels + 1) / 2 : 0);
    item.expect("how much nearer another level is", {0}, excess,
                2 * moved + stored.levels * item.precision.underflow, largest);
  }
}

void check_quantizer(Inspection& item) {
  const DType dtype = item.call.outputs[0].dtype;
  const opfuzz_encoding& encoding = encoding_of(dtype);
  const BlockFormat* format = block_format(dtype);
  const StoredScales stored(dtype);
  const Matrix x = item.input(0);
  const Matrix y = item.output(0);
  const Elements blocks = item.stored_output(0);
  for (int64_t block = 0; block * encoding.elements < x.columns; ++block) {
    const Values given = Values(x.values).subspan(block * encoding.elements, encoding.elements);
    const Values kept = Values(y.values).subspan(block * encoding.elements, encoding.elements);
    long double largest = 0;
    long double error = 0;
    for (size_t i = 0; i < given.size(); ++i) {
      if (!(std::fabs(given[i]) <= stored.most)) return item.undefined();
      largest = std::max(largest, std::fabs(given[i]));
      error = std::max(error, std::fabs(given[i] - kept[i]));
    }
    // A reciprocal of so small a scale overflows, and quantizers flush such a block to zero.
    const long double tiny =
        std::max<long double>(stored.step, item.precision.min_normal * 256) * (stored.levels + 1);
    const long double coarseness =
        encoding.max_error + 2 * stored.relative + 8 * item.precision.roundoff;
    // What the format itself loses does not count against the bound's tightness.
    const long double scale =
        largest == 0 ? HUGE_VALL : largest * std::max<long double>(1, 8 * coarseness);
    item.expect("the largest error in a block", {0}, error, largest * coarseness + tiny, scale);
    if (format != nullptr && blocks.size() > 0 && largest > 2 * tiny)
      expect_nearest_levels(item, *format, stored,
                            reinterpret_cast<const uint8_t*>(blocks.at(block * encoding.bytes)),
                            given, kept, largest);
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(quantize_blocks, "x[rows..., k] -> y[rows..., k]") {
  op.summary = "Any scales that keep each error within a step, with the nearest level under them";
  op.types = {DType::f32, DType::f16, DType::bf16};
  op.result_types = kBlockTypes;
  op.formula([](const Value& x) {
    if (encoding_of(x.result_dtype()).max_error == 0)
      throw FormulaError("the encoding gives no max_error to judge a quantizer by");
    return checked(x, x.shape());
  });
  op.check(check_quantizer);
  op.adjust_values = [](Choices& choices, Call& call) {
    // Most values are brought to where the format's scales reach, since the rest test little.
    Elements& x = call.inputs[0].values;
    if (choices.percent(4)) return;
    const StoredScales stored(call.outputs[0].dtype);
    double largest = 0;
    for (int64_t i = 0; i < x.size(); ++i) {
      if (!std::isfinite(x.value(i))) x.set(i, 0);
      largest = std::max(largest, static_cast<double>(std::fabs(x.value(i))));
    }
    const double least = std::min(std::max(stored.step, 0x1p-60) * stored.levels * 256, 1.0);
    if (largest == 0 || (largest >= least && largest <= stored.most)) return;
    const int shift = std::ilogb(largest < least ? least : stored.most / 2) - std::ilogb(largest);
    for (int64_t i = 0; i < x.size(); ++i) x.set(i, std::ldexp(x.value(i), shift));
  };
}
