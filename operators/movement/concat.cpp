#include <opfuzz/operators/define.h>

#include <numeric>

namespace opfuzz {
namespace {

Dims draw_partition(Choices& choices, const Call& call) {
  int64_t left = call.inputs[0].shape[call.attributes[0].ints[0]];
  const int64_t count = choices.weighted({0, 1, 6, 4, 2, 1, 1});
  const bool is_even = choices.percent(30);
  Dims sizes;
  for (int64_t parts = count; parts > 1; --parts) {
    sizes.push_back(is_even ? (left + parts - 1) / parts : choices.between(0, left));
    left -= sizes[-1];
  }
  sizes.push_back(left);
  if (!is_even) choices.shuffle(sizes);
  return sizes;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(concat, "parts[before..., n', after...]+ -> y", (Int, axis, position())) {
  op.summary = "Joins 1 to 8 inputs";
  op.types = kAllTypes;
  op.formula(
      [](const std::vector<Value>& parts, const auto& attrs) { return concat(parts, attrs.axis); });
}

OPFUZZ_OPERATOR(split, "x[before..., n, after...] -> parts+", (Int, axis, position()),
                (Ints, split, list(0, draw_partition))) {
  op.summary = "An output for each size in split";
  op.types = kAllTypes;
  op.formula([](const Value& x, const auto& attrs) {
    require(!attrs.split.empty() &&
                std::reduce(attrs.split.begin(), attrs.split.end()) == x.shape(attrs.axis),
            "the sizes do not add up to the axis");
    std::vector<Value> parts;
    int64_t first = 0;
    for (const int64_t size : attrs.split) {
      parts.push_back(slice(x, attrs.axis, {size == 0 ? 0 : first, size, 1}));
      first += size;
    }
    return parts;
  });
}
