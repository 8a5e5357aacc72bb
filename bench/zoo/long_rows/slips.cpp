#include "zoo/long_rows/slips.h"

#include <algorithm>
#include <numeric>

namespace zoo {
namespace {

using Part = std::span<float>;

int64_t length(const Terms& terms) { return std::ssize(terms.values); }
int64_t boundary(const Terms& terms) { return split_boundary(terms.drawn, length(terms)); }
int64_t tail_length(const Terms& terms) { return length(terms) % terms.drawn.width; }

int64_t drawn_below(Drawn p, int64_t count) {
  return static_cast<int64_t>(p.fraction * static_cast<double>(count));
}

/// Cut short at the row's end.
Part part(const Terms& terms, int64_t first, int64_t count) {
  return terms.values.subspan(first, std::min(count, length(terms) - first));
}

Part drawn_vector(const Terms& terms) { return part(terms, boundary(terms), terms.drawn.width); }

Part drawn_split(const Terms& terms) {
  return part(terms, boundary(terms) - split_length(terms.drawn), split_length(terms.drawn));
}

void drop(Part values) { std::ranges::fill(values, 0.0F); }

void repeat(Part values) {
  for (float& value : values) value *= 2;
}

void take_from_previous(const Terms& terms, Part values) {
  if (terms.previous.size() != terms.values.size()) return;
  std::copy_n(terms.previous.begin() + (values.data() - terms.values.data()), values.size(),
              values.begin());
}

void scale_to_own_peak(Part exponentials) {
  const float peak = std::ranges::max(exponentials);
  if (peak == 0) return;
  for (float& value : exponentials) value /= peak;
}

template <class Narrow>
void partials_in(const Terms& terms) {
  for (int64_t first = 0; first < length(terms); first += split_length(terms.drawn)) {
    const Part split = part(terms, first, split_length(terms.drawn));
    const float partial = Narrow(std::accumulate(split.begin(), split.end(), 0.0F));
    drop(split);
    split[0] = partial;
  }
}

}  // namespace

int64_t split_boundary(Drawn p, int64_t n) {
  return split_length(p) * (1 + drawn_below(p, (n - 1) / split_length(p)));
}

int64_t padded_length(Drawn p, int64_t n) {
  return (n + split_length(p) - 1) / split_length(p) * split_length(p);
}

void drops_first(const Terms& terms) { terms.values.front() = 0; }

void drops_last(const Terms& terms) { terms.values.back() = 0; }

void drops_one(const Terms& terms) { terms.values[drawn_below(terms.drawn, length(terms))] = 0; }

void drops_at_boundary(const Terms& terms) { terms.values[boundary(terms) - 1] = 0; }

void drops_end_of_each_split(const Terms& terms) {
  const int64_t split = split_length(terms.drawn);
  for (int64_t end = split; end < length(terms); end += split) terms.values[end - 1] = 0;
}

void drops_vector(const Terms& terms) { drop(drawn_vector(terms)); }

void drops_last_vector(const Terms& terms) {
  const int64_t width = terms.drawn.width;
  drop(part(terms, length(terms) - tail_length(terms) - width, width));
}

void drops_tail(const Terms& terms) { drop(terms.values.last(tail_length(terms))); }

void drops_uneven_rest(const Terms& terms) {
  drop(terms.values.last(length(terms) % terms.drawn.tile));
}

void drops_split(const Terms& terms) { drop(drawn_split(terms)); }

void drops_lane_of_split(const Terms& terms) {
  const Part split = drawn_split(terms);
  for (int64_t i = terms.drawn.remainder; i < std::ssize(split); i += terms.drawn.width)
    split[i] = 0;
}

void drops_last_sixteenth(const Terms& terms) { drop(terms.values.last(length(terms) / 16)); }

void keeps_first_1024(const Terms& terms) { drop(terms.values.subspan(1024)); }

void repeats_first(const Terms& terms) { terms.values.front() *= 2; }

void repeats_at_boundary(const Terms& terms) { terms.values[boundary(terms)] *= 2; }

void repeats_vector(const Terms& terms) { repeat(drawn_vector(terms)); }

void overlaps_tail(const Terms& terms) {
  const int64_t width = terms.drawn.width;
  if (tail_length(terms) > 0)
    repeat(part(terms, length(terms) - width, width - tail_length(terms)));
}

void clamps_tail(const Terms& terms) {
  if (tail_length(terms) > 0)
    terms.values.back() *= static_cast<float>(1 + terms.drawn.width - tail_length(terms));
}

void reads_stale_split(const Terms& terms) { take_from_previous(terms, drawn_split(terms)); }

void reads_stale_vector(const Terms& terms) { take_from_previous(terms, drawn_vector(terms)); }

void skips_split_rescale(const Terms& terms) { scale_to_own_peak(drawn_split(terms)); }

void skips_last_rescale(const Terms& terms) {
  scale_to_own_peak(
      terms.values.first(padded_length(terms.drawn, length(terms)) - split_length(terms.drawn)));
}

void partials_in_f16(const Terms& terms) { partials_in<f16>(terms); }

void partials_in_bf16(const Terms& terms) { partials_in<bf16>(terms); }

}  // namespace zoo
