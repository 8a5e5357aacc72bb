#include "generators/blocks.h"

#include <algorithm>
#include <cmath>

#include "core/block_formats.h"
#include "core/scale_fields.h"
#include "generators/value_writer.h"

namespace opfuzz {
namespace {

class BlockWriter {
 public:
  BlockWriter(Choices& choices, BlockUse use, Elements& blocks)
      : choices_(choices),
        bulk_(choices.bits(4)),
        are_summed_(use != BlockUse::decoded),
        is_plain_(use == BlockUse::measured),
        blocks_(blocks),
        encoding_(encoding_of(blocks.dtype())),
        scales_(encoding_),
        count_(blocks.size() / encoding_.bytes),
        values_(encoding_.elements) {}

  void fill() {
    fill_levels();
    if (scales_.count > 0) {
      fill_scales();
    } else if (are_summed_) {
      keep_blocks_of_one_size();
    }
  }

 private:
  std::byte* block(int64_t number) { return blocks_.at(number * encoding_.bytes); }

  /// Equal bytes put every level at one end, where sums of products saturate soonest.
  void fill_levels() {
    OPFUZZ_ISA_FUNCTION(opfuzz_fill)(
        {.kind = Distribution::Kind::bits, .key = Choices::mix(bulk_.bits())}, blocks_);
    const int share = is_plain_ ? 0 : choices_.pick({0, 0, 0, 0, 0, 20, 20, 100});
    for (int64_t i = 0; share > 0 && i < count_; ++i) {
      if (bulk_.percent(share))
        std::memset(block(i), bulk_.pick({0x00, 0xff, 0xff, 0x7f, 0x81, 0x88, 0x0f}),
                    encoding_.bytes);
    }
    // No quantizer writes -128 where the levels are symmetric, and kernels negate them.
    const BlockFormat* format = block_format(blocks_.dtype());
    if (are_summed_ && format != nullptr && format->lowest == -127)
      std::replace(blocks_.data(), blocks_.at(blocks_.size()), std::byte{0x80}, std::byte{0x81});
  }

  double largest_in(int64_t number) {
    encoding_.decode(block(number), values_.data(), encoding_.elements);
    double largest = 0;
    for (const float value : values_)
      largest = std::isnan(value) ? HUGE_VAL : std::max<double>(largest, std::fabs(value));
    return largest;
  }

  void set_scales(int64_t number, const auto& draw) {
    for (int64_t field = 0; field < scales_.count; ++field)
      scales_.set(block(number), field, draw());
  }

  double draw_hostile_scale() {
    const Format& format = scales_.format;
    // Sums of the largest values that an exponent or an f32 gives would only overflow.
    const double top = are_summed_ ? std::min(format.max, 0x1p40) : format.max;
    const double any =
        std::ldexp(1 + bulk_.fraction(),
                   static_cast<int>(bulk_.between(std::ilogb(format.step), std::ilogb(top) - 1)));
    const double subnormal = format.min_normal * bulk_.fraction();
    const double special = are_summed_ ? 0 : bulk_.pick<double>({HUGE_VAL, NAN});
    const double scale = bulk_.pick(
        {0.0, format.step, subnormal, subnormal, format.min_normal, top, any, any, special});
    return scale * bulk_.sign();
  }

  void fill_scales() {
    // The levels may have factors of their own, so the usual scale is found by trial.
    set_scales(0, [] { return 1.0; });
    const int reach = std::ilogb(std::clamp(largest_in(0), 8.0, 0x1p20));
    const int lowest = std::ilogb(scales_.format.min_normal);
    const int usual =
        static_cast<int>(!is_plain_ && choices_.percent(8) ? lowest - choices_.between(0, 4)
                                                           : choices_.between(-3, 3) - reach);
    const bool has_powers_of_two = !is_plain_ && choices_.percent(20);
    const int negative = choices_.pick({0, 0, 50});
    const int hostile =
        are_summed_ ? choices_.pick({0, 0, 0, 0, 0, 3, 25}) : choices_.pick({0, 10, 50, 100});
    const double base = std::ldexp(1, std::max(usual, std::ilogb(scales_.format.step)));
    for (int64_t i = 0; i < count_; ++i) {
      set_scales(i, [&] {
        if (!is_plain_ && hostile > 0 && bulk_.percent(hostile)) return draw_hostile_scale();
        const double scale =
            base * (has_powers_of_two ? bulk_.pick({1, 2}) : 1 + 2 * bulk_.fraction());
        return bulk_.percent(negative) ? -scale : scale;
      });
    }
  }

  /// For an encoding that does not say where its scales are: random bytes are drawn until they give
  /// values of an ordinary size. Later blocks repeat the first few.
  void keep_blocks_of_one_size() {
    constexpr int64_t kFreshBlocks = 61;
    constexpr int kTries = 64;
    for (int64_t i = 0; i < count_; ++i) {
      if (i >= kFreshBlocks) {
        std::memcpy(block(i), block(bulk_.below(kFreshBlocks)), encoding_.bytes);
        continue;
      }
      for (int tries = 0; tries < kTries; ++tries) {
        const double largest = largest_in(i);
        if (tries < kTries / 2 ? largest >= 0.25 && largest <= 16 : largest <= 0x1p40) break;
        std::generate_n(block(i), encoding_.bytes,
                        [&] { return static_cast<std::byte>(bulk_.bits(1)); });
      }
    }
  }

  Choices& choices_;
  Choices bulk_;
  bool are_summed_;
  bool is_plain_;
  Elements& blocks_;
  const opfuzz_encoding& encoding_;
  ScaleFields scales_;
  int64_t count_;
  std::vector<float> values_;
};

}  // namespace

void draw_blocks(Choices& choices, BlockUse use, Elements& blocks) {
  BlockWriter(choices, use, blocks).fill();
}

}  // namespace opfuzz
