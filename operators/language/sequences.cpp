#include "operators/language/sequences.h"

#include <opfuzz/model/layout.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {

Integers integers_of(const Value& input, int64_t otherwise) {
  Integers integers(input.size(), otherwise);
  if (!input.has_values()) return integers;
  const Elements& values = input.operand().values;
  for (int64_t i = 0; i < values.size(); ++i) integers[i] = static_cast<int64_t>(values.value(i));
  return integers;
}

Integers lengths_of(const Value& lengths, int64_t count, int64_t most) {
  Integers all = lengths.present() ? integers_of(lengths, most) : Integers(count, most);
  for (const int64_t length : all)
    require(length >= 0 && length <= most, "a key length is out of range");
  return all;
}

int64_t draw_length(Choices& choices, int64_t most) {
  if (choices.percent(25)) return most;
  return choices.between(choices.percent(5) ? 0 : (most + 3) / 4, most);
}

Ragged::Ragged(const Value& offsets, Offsets form, int64_t total)
    : bounds_(integers_of(offsets, total)) {
  if (form == Offsets::ends) bounds_.insert(bounds_.begin(), 0);
  if (!offsets.has_values()) bounds_[0] = 0;
  require(bounds_[0] == 0 && bounds_.back() == total && std::ranges::is_sorted(bounds_),
          "offsets must rise from 0 to the number of rows");
}

Integers Ragged::lengths() const {
  Integers all;
  for (size_t i = 1; i < bounds_.size(); ++i) all.push_back(bounds_[i] - bounds_[i - 1]);
  return all;
}

int64_t Ragged::sequence_of(int64_t place) const {
  return std::ranges::upper_bound(bounds_, place) - bounds_.begin() - 1;
}

Value Ragged::padded(const Value& x) const {
  return collect(x, 0, std::ssize(bounds_) - 1, [&](int64_t i) { return sequence_of(i); }, 0);
}

Value Ragged::packed(const Value& x) const {
  const Value rows = reshape(x, x.shape().without(0).with(0, x.shape(0) * x.shape(1)));
  return take(rows, 0, bounds_.back(), [&](int64_t i) {
    const int64_t sequence = sequence_of(i);
    return sequence * x.shape(1) + i - bounds_[sequence];
  });
}

void draw_offsets(Choices& choices, Operand& offsets, Offsets form, int64_t total) {
  const int64_t sequences = offsets.size() - (form == Offsets::bounds ? 1 : 0);
  const bool is_even = choices.percent(15);
  const int empty_share = choices.pick({0, 0, 10, 40});
  const int64_t tile = choices.pick({1, 1, 1, 8, 16, 64});
  Choices bulk(choices.bits(4));
  Integers bounds{0, total};
  for (int64_t i = 1; i < sequences; ++i) {
    int64_t bound = is_even ? total * i / sequences : bulk.between(0, total);
    if (!is_even && tile < total) bound = bound / tile * tile + bulk.pick({0, 0, 1, -1});
    if (bulk.percent(empty_share)) bound = bulk.pick_from(bounds);
    bounds.push_back(std::clamp<int64_t>(bound, 0, total));
  }
  std::ranges::sort(bounds);
  separate_elements(offsets);
  const int64_t unlisted = std::ssize(bounds) - offsets.size();
  for (int64_t i = 0; i < offsets.size(); ++i) offsets.values.set_bits(i, bounds[unlisted + i]);
}

void separate_elements(Operand& input) {
  if (has_repeats(input.shape, input.strides)) input.strides = dense_strides(input.shape);
}

void poison_unused(Operand& input, int64_t length, const std::function<bool(int64_t)>& is_unused) {
  if (has_repeats(input.shape, input.strides)) return;
  const uint64_t nan = encode(input.dtype, NAN);
  for (int64_t first = 0; first < input.size(); first += length) {
    if (!is_unused(first / length)) continue;
    for (int64_t i = first; i < first + length; ++i) input.values.set_bits(i, nan);
  }
}

}  // namespace opfuzz
