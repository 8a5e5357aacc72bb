#pragma once

// The built-in block types, taken apart: each value is its group's scale times a level, plus its
// group's offset.

#include <opfuzz/core/encoding.h>

#include <span>

namespace opfuzz {

struct BlockParts {
  static constexpr size_t kMostElements = 256;
  static constexpr size_t kMostGroups = 16;

  std::array<int8_t, kMostElements> levels;
  std::array<float, kMostGroups> scales;
  std::array<float, kMostGroups> offsets;  ///< Set only for a format that has them.
};

struct BlockFormat {
  opfuzz_encoding encoding;
  int group;  ///< The elements that share a scale.
  bool has_offsets;
  int lowest;  ///< Of the levels.
  int highest;
  void (*unpack)(const uint8_t* block, BlockParts& parts);
  /// The levels' magnitudes, for a format that does not have every whole number between its ends.
  std::span<const int8_t> magnitudes{};
};

/// Null for a user's own type.
const BlockFormat* block_format(DType block_type);

}  // namespace opfuzz
