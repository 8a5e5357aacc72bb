#include "generators/fill.h"

#include <algorithm>
#include <cmath>

#include "core/bulk.h"

namespace opfuzz {
namespace {

constexpr int kBlock = 256;
using Numbers = std::array<double, kBlock>;
using Hashes = std::array<int32_t, kBlock>;

/// Uniform over all 32-bit integers.
void hash_positions(uint64_t key, int64_t start, int count, Hashes& hashes) {
  const auto first = static_cast<uint32_t>(key + start);
  const auto mask = static_cast<uint32_t>(key >> 32);
  for (int i = 0; i < count; ++i) {
    uint32_t hash = (first + i) * 0x9e3779b1U;
    hash = (hash ^ (hash >> 15) ^ mask) * 0x85ebca77U;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae3dU;
    hashes[i] = static_cast<int32_t>(hash ^ (hash >> 16));
  }
}

uint64_t next_key(uint64_t key) { return key * 0xd1342543de82ef95 + 1; }

void draw_block(const Distribution& rule, bool needs_53_bits, int64_t start, int count,
                int64_t total, Numbers& numbers) {
  Hashes hashes;
  hash_positions(rule.key, start, count, hashes);
  const double low = rule.low;
  const double high = rule.high;
  if (rule.kind == Distribution::Kind::distinct) {
    const uint64_t mask = std::bit_ceil(static_cast<uint64_t>(total)) - 1;
    const uint64_t multiplier = rule.key | 1U;
    for (int i = 0; i < count; ++i) {
      numbers[i] = (low + static_cast<int32_t>(((start + i) * multiplier) & mask)) * high;
    }
    return;
  }
  if (rule.kind == Distribution::Kind::log_uniform) {
    const auto first = std::bit_cast<uint64_t>(low);
    const uint64_t step = (std::bit_cast<uint64_t>(high) - first) >> 32;
    for (int i = 0; i < count; ++i) {
      numbers[i] = std::bit_cast<double>(first + static_cast<uint32_t>(hashes[i]) * step);
    }
    return;
  }
  const double middle = low / 2 + high / 2;
  const double step = (high / 2 - low / 2) * 0x1p-31;
  for (int i = 0; i < count; ++i) numbers[i] = middle + hashes[i] * step;
  if (!needs_53_bits || rule.whole) return;
  hash_positions(~rule.key, start, count, hashes);
  for (int i = 0; i < count; ++i) numbers[i] += hashes[i] * (step * 0x1p-32);
}

/// Applies `change` to about this share of the numbers.
template <class Change>
void change_some(double share, uint64_t key, int64_t start, int count, Numbers& numbers,
                 const Change& change) {
  if (share == 0) return;
  Hashes hashes;
  hash_positions(key, start, count, hashes);
  const double threshold = (share - 0.5) * 0x1p32;
  for (int i = 0; i < count; ++i)
    numbers[i] = hashes[i] < threshold ? change(numbers[i]) : numbers[i];
}

void fill_bits(uint64_t key, Elements& values) {
  const auto bytes = static_cast<int64_t>(values.size_bytes());
  Hashes hashes;
  for (int64_t done = 0; done < bytes; done += sizeof hashes) {
    const int64_t size = std::min<int64_t>(sizeof hashes, bytes - done);
    hash_positions(key, done / 4, static_cast<int>(size + 3) / 4, hashes);
    std::memcpy(values.data() + done, hashes.data(), size);
  }
}

}  // namespace

void opfuzz_fill(const Distribution& distribution, Elements& values) {
  const Distribution rule = distribution;
  if (rule.kind == Distribution::Kind::bits) return fill_bits(rule.key, values);
  const double largest =
      (std::max(std::fabs(rule.low), std::fabs(rule.high)) + 1) * std::fabs(rule.scale) +
      std::fabs(rule.offset);
  const bool needs_clamping =
      rule.kind == Distribution::Kind::distinct || !(2 * largest < std::min(rule.max, -rule.min));
  Numbers numbers;
  for (int64_t start = 0; start < values.size(); start += kBlock) {
    const auto count = static_cast<int>(std::min<int64_t>(kBlock, values.size() - start));
    // Whole vectors, so that no loop needs a scalar tail.
    const int padded = (count + 15) & ~15;
    draw_block(rule, values.dtype() == DType::f64, start, padded, values.size(), numbers);
    for (int i = 0; rule.whole && i < padded; ++i) numbers[i] = std::floor(numbers[i]);
    if (rule.scale != 1 || rule.offset != 0) {
      for (int i = 0; i < padded; ++i) numbers[i] = numbers[i] * rule.scale + rule.offset;
    }
    const uint64_t key = next_key(rule.key);
    change_some(rule.negated, key, start, padded, numbers, [](double x) { return -x; });
    change_some(rule.zeroed, next_key(key), start, padded, numbers, [](double) { return 0.0; });
    for (int i = 0; needs_clamping && i < padded; ++i) {
      const double raised = numbers[i] < rule.min ? rule.min : numbers[i];
      numbers[i] = raised > rule.max ? rule.max : raised;
    }
    encode_all(values.dtype(), numbers.data(), count, values.at(start));
  }
}

}  // namespace opfuzz
