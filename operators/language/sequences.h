#pragma once

// Lengths and offsets of sequences: reading them in a formula, and drawing them.

#include <opfuzz/operators/define.h>

namespace opfuzz {

using Integers = std::vector<int64_t>;

/// An input's values. While it has none, each is `otherwise`.
Integers integers_of(const Value& input, int64_t otherwise);

/// How many of `most` places each of `count` sequences uses. An absent input leaves them all.
Integers lengths_of(const Value& lengths, int64_t count, int64_t most);
int64_t draw_length(Choices& choices, int64_t most);

/// Whether an input of offsets lists the 0 at which its first sequence starts.
enum class Offsets : uint8_t { bounds, ends };

/// Sequences that lie end to end along the first axis of a tensor.
class Ragged {
 public:
  /// The offsets must never fall, and must end at `total`.
  Ragged(const Value& offsets, Offsets form, int64_t total);

  Integers lengths() const;
  /// [total, rest...] as [sequences, longest, rest...], with zeros after each sequence.
  Value padded(const Value& x) const;
  /// The inverse of `padded`.
  Value packed(const Value& x) const;

 private:
  int64_t sequence_of(int64_t place) const;

  Integers bounds_;
};

/// Even, uneven and empty sequences, with bounds that are often at or beside a tile's edge.
void draw_offsets(Choices& choices, Operand& offsets, Offsets form, int64_t total);

/// Takes away strides of zero, for an input whose elements must be free to differ.
void separate_elements(Operand& input);

/// Fills with NaN the runs of `length` elements that `is_unused(run)` picks, since unused memory
/// holds whatever was there before. It spares an input whose elements share memory.
void poison_unused(Operand& input, int64_t length, const std::function<bool(int64_t)>& is_unused);

}  // namespace opfuzz
