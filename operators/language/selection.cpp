#include "operators/language/selection.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {

AttributeSpec pick_count() {
  AttributeSpec spec = attribute::integer(1, kMaxCaseElements);
  spec.draw = [](Choices& choices, const Call& call, Attribute& value) {
    const int64_t length = call.inputs[0].shape[-1];
    const int64_t most = choices.percent(50) ? std::min<int64_t>(length, 8) : length;
    value.ints = {choices.percent(10) ? length : choices.log_between(1, most)};
  };
  return spec;
}

Value checked_picks(const Value& x, int64_t count) {
  require(count <= x.shape(-1), "k is larger than a row");
  // This tells the generator where the rows are, and that each element costs about the same.
  max(x, {-1});
  return checked(reshape(x, {x.size(), 1, 1}), x.shape().with(-1, count));
}

void draw_ties(Choices& choices, Call& call) {
  const int tied_share = choices.pick({0, 0, 0, 5, 30, 90});
  Choices bulk(choices.bits(4));
  Elements& values = call.inputs[0].values;
  const int64_t length = call.inputs[0].shape[-1];
  for (int64_t i = 0; tied_share > 0 && i < values.size(); ++i) {
    if (bulk.percent(tied_share))
      values.set_bits(i, values.bits(i - i % length + bulk.below(i % length)));
  }
}

std::vector<int64_t> distinct_positions(Inspection& it, size_t output, int64_t length) {
  std::vector<int64_t> positions;
  std::vector<bool> is_listed(length);
  int64_t strays = 0;
  int64_t repeats = 0;
  for (const long double index : it.output(output).values) {
    if (index < 0 || index >= length) {
      ++strays;
      continue;
    }
    positions.push_back(static_cast<int64_t>(index));
    repeats += is_listed[positions.back()] ? 1 : 0;
    is_listed[positions.back()] = true;
  }
  it.expect_zero("indices out of range", output, strays);
  it.expect_zero("indices that repeat", output, repeats);
  if (strays + repeats > 0) positions.clear();
  return positions;
}

}  // namespace opfuzz
