#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace opfuzz {

/// A fuzzer's last inputs. They live in shared memory, so that a crash leaves its cause behind.
struct RecentInputs {
  static constexpr size_t kMostBytes = 512;
  struct Input {
    size_t size = 0;
    std::array<uint8_t, kMostBytes> bytes{};
  };

  std::array<Input, 17> ring{};
  size_t count = 0;

  /// Returns the part that is kept.
  std::span<const uint8_t> add(std::span<const uint8_t> bytes) {
    Input& input = ring[count % ring.size()];
    input.size = std::min(bytes.size(), kMostBytes);
    std::copy_n(bytes.begin(), input.size, input.bytes.begin());
    ++count;
    return {input.bytes.data(), input.size};
  }

  /// The last input, or the one that many steps before it.
  std::optional<std::span<const uint8_t>> back(size_t steps = 0) const {
    if (steps >= std::min(count, ring.size())) return std::nullopt;
    const Input& input = ring[(count - 1 - steps) % ring.size()];
    return std::span(input.bytes.data(), std::min(input.size, kMostBytes));
  }
};

}  // namespace opfuzz
