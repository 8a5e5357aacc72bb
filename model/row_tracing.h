#pragma once

// Follows a formula's sums back to its inputs, to tell how each input feeds them.

#include <opfuzz/model/formula.h>

namespace opfuzz {

/// Evenly spaced elements of a tensor, in row-major positions. A stride of 0 stands for none.
struct Line {
  int64_t stride = 0;
  int64_t extent = 0;
};

/// How an input feeds a sum, in rising order of precedence.
enum class Feed : uint8_t {
  none,
  factor,    ///< It multiplies the terms.
  term,      ///< A zero in it leaves a term out.
  weighted,  ///< Exponentials weight it, as they do attention's values.
  query,     ///< It multiplies all of the keys.
  key,       ///< Its products with a query are scores.
  score,     ///< It is exponentiated, so that a very low value leaves a term out.
  mask,      ///< It says which scores count.
};

struct InputFeed {
  Feed feed = Feed::none;
  Line line;                ///< The elements that go into one sum.
  bool is_centred = false;  ///< Something is taken off the whole row first, such as its mean.
};

/// The terms of the formula's longest sum, mean or contraction, or 0 if it has none.
int64_t longest_sum(const Formula& formula);

/// For each input of the call, how it feeds the sums that have this many terms.
std::vector<InputFeed> trace_sums(const Formula& formula, int64_t length);

/// A bit for each axis of the first input along which the formula reduces.
unsigned reduced_axes(const Formula& formula);

}  // namespace opfuzz
