#pragma once

#include <opfuzz/core/shape.h>

#include <bit>
#include <string_view>

namespace opfuzz {

/// The source that every generator draws from: a seeded generator, or a fuzzer's bytes.
///
/// A seed gives the same draws with any compiler and standard library. To keep it so, never put
/// two draws in one expression whose order C++ leaves open, such as a function's arguments.
class Choices {
 public:
  explicit Choices(uint64_t seed) : state_(seed) {}
  /// Once the bytes run out, draws go on from a fixed seed.
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  static uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  /// True while draws are a fuzzer's bytes, in which a number should stand as it is.
  bool is_raw() const { return !bytes_.empty(); }

  /// `size` bytes' worth of bits. A fuzzer's bytes are read as a little-endian field.
  uint64_t bits(size_t size = 8) {
    if (!is_raw()) return mix(state_ += 0x9e3779b97f4a7c15) >> (64 - 8 * size);
    uint64_t field = 0;
    for (size_t i = 0; i < size && is_raw(); ++i, bytes_ = bytes_.subspan(1)) {
      field |= uint64_t{bytes_.front()} << (8 * i);
    }
    return field;
  }

  /// From 0 to `count` - 1.
  int64_t below(int64_t count) {
    if (count <= 1) return 0;
    const auto range = static_cast<uint64_t>(count);
    if (is_raw()) return static_cast<int64_t>(bits((std::bit_width(range - 1) + 7) / 8) % range);
    return static_cast<int64_t>((static_cast<__uint128_t>(bits()) * range) >> 64);
  }
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) >= 100 - chance; }
  /// From 0 up to 1.
  double fraction() { return static_cast<double>(bits(4)) * 0x1p-32; }
  double sign() { return percent(50) ? -1 : 1; }

  /// Each power-of-two band from `low`, which is at least 1, to `high` is equally likely.
  int64_t log_between(int64_t low, int64_t high) {
    const auto band = [](int64_t value) {
      return static_cast<int>(std::bit_width(static_cast<uint64_t>(value))) - 1;
    };
    const int64_t start = int64_t{1} << between(band(low), band(high));
    return between(start > low ? start : low, 2 * start - 1 < high ? 2 * start - 1 : high);
  }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  template <class List>
  auto pick_from(const List& options) {
    return options[below(static_cast<int64_t>(options.size()))];
  }
  /// A position in the list, with a chance in proportion to its weight.
  int weighted(std::span<const int> weights) {
    int64_t total = 0;
    for (const int weight : weights) total += weight;
    int position = 0;
    for (int64_t rest = below(total); rest >= weights[position]; ++position)
      rest -= weights[position];
    return position;
  }
  int weighted(std::initializer_list<int> weights) {
    return weighted(std::span(weights.begin(), weights.size()));
  }

  template <class List>
  void shuffle(List& list) {
    for (auto last = static_cast<int64_t>(list.size()) - 1; last > 0; --last) {
      std::swap(list[last], list[below(last + 1)]);
    }
  }

 private:
  uint64_t state_ = 0;
  std::span<const uint8_t> bytes_;
};

}  // namespace opfuzz
