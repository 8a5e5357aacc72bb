// Gathers and scatters in which each element has an index of its own.

#include <opfuzz/operators/define.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "operators/reductions/multiplication.h"

namespace opfuzz {
namespace {

/// x as [outer, n, inner], and the indices as [outer, k, inner].
struct Lines {
  Lines(const Shape& x, const Shape& indices, int64_t axis)
      : n(x[axis]),
        k(indices[axis]),
        inner(x.range(normalize_axis(axis, x.rank()) + 1, x.rank()).product()) {}

  int64_t n;
  int64_t k;
  int64_t inner;
};

/// The row-major position in x that each index names.
std::vector<int64_t> positions(const Value& x, const Value& indices, int64_t axis) {
  const auto [n, k, inner] = Lines(x.shape(), indices.shape(), axis);
  const Elements* values = indices.has_values() ? &indices.operand().values : nullptr;
  std::vector<int64_t> all(indices.size());
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t index =
        values == nullptr ? i / inner % k % n : static_cast<int64_t>(values->bits(i));
    require(index >= -n && index < n, "an index is out of range");
    all[i] = (i / (inner * k) * n + (index < 0 ? index + n : index)) * inner + i % inner;
  }
  return all;
}

/// Each line of indices names no place more than `repeats` times, or than it must.
void draw_indices(Choices& choices, Call& call, int64_t repeats) {
  const auto [n, k, inner] =
      Lines(call.inputs[0].shape, call.inputs[1].shape, call.attributes[0].ints[0]);
  Elements& indices = call.inputs[1].values;
  if (indices.size() == 0) return;
  const int negative = choices.pick({0, 0, 50});
  // Kernels go wrong where updates collide, so often few places take them all.
  const int64_t fewest = std::min(n, (k + repeats - 1) / repeats);
  const int64_t used = choices.percent(60) ? n : std::min(n, fewest + choices.below(3));
  const int64_t copies =
      std::clamp<int64_t>(repeats, (k + used - 1) / used, std::max(2 * k / used, int64_t{3}));
  Choices bulk(choices.bits(4));
  std::vector<int64_t> pool(used * copies);
  std::iota(pool.begin(), pool.end(), 0);
  for (int64_t line = 0; line < indices.size() / k; ++line) {
    const int64_t first = bulk.below(n);
    for (int64_t j = 0; j < k; ++j) {
      std::swap(pool[j], pool[bulk.between(j, std::ssize(pool) - 1)]);
      const int64_t index = (first + pool[j] % used) % n;
      indices.set_bits((line / inner * k + j) * inner + line % inner,
                       bulk.percent(negative) ? index - n : index);
    }
  }
}

Value replaced(const Value& x, const Value& updates, const std::vector<int64_t>& places) {
  std::vector<int64_t> sources(x.size(), -1);
  for (int64_t i = 0; i < updates.size(); ++i) {
    require(sources[places[i]] < 0, "two updates with no reduction go to one place");
    sources[places[i]] = i;
  }
  return take(updates, 0, x.size(), [&](int64_t i) { return sources[i]; }, x);
}

Value combined(const Value& x, const Value& updates, const std::vector<int64_t>& places,
               std::string_view reduction) {
  const auto lists = [&](const Value& neutral) {
    const Value arriving =
        collect(updates, 0, x.size(), [&](int64_t i) { return places[i]; }, neutral);
    return concat(std::array{reshape(x, {x.size(), 1}), arriving}, 1);
  };
  if (reduction == "add") return sum(lists(0), {1});
  if (reduction == "mul") return row_products(lists(1));
  const Value all = lists(reduction == "max" ? -HUGE_VAL : HUGE_VAL);
  const Value y = reduction == "max" ? max(all, {1}) : min(all, {1});
  if (!x.formula().keeps_gradients) return y;
  return with_gradient(any_of(y, y), {y, x}, [=](const Value& g, const Value&) {
    // JAX gives x the whole gradient, and takes a share off again for each update.
    const Value whole = allow(reshape(g, x.shape()), {.roundings = 1}, all.shape(1));
    // NOLINTNEXTLINE(misc-redundant-expression): an interval less itself is as wide as its error.
    return std::vector{g, any_of(0.0, whole - whole)};
  });
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(gather_elements,
                "x[before..., n, after...], indices[before..., k, after...]: i64 -> y",
                (Int, axis, position())) {
  op.summary = "Each index picks from its own line of x along axis, and may be negative";
  op.types = kAllTypes;
  op.dimension("n").min = 1;
  op.formula([](const Value& x, const Value& indices, const auto& attrs) {
    const std::vector<int64_t> places = positions(x, indices, attrs.axis);
    return reshape(
        take(reshape(x, {x.size()}), 0, indices.size(), [&](int64_t i) { return places[i]; }),
        indices.shape());
  });
  op.adjust_values = [](Choices& choices, Call& call) { draw_indices(choices, call, 64); };
}

OPFUZZ_OPERATOR(scatter,
                "x[before..., n, after...], indices[before..., k, after...]: i64, "
                "updates[before..., k, after...] -> y",
                (Int, axis, position()),
                (Text, reduction, text({"none", "add", "mul", "max", "min"}))) {
  op.summary = "x, with each update put or reduced where its index says; indices may be negative";
  op.types = kNumbers;
  op.dimension("n").min = 1;
  op.formula([](const Value& x, const Value& indices, const Value& updates, const auto& attrs) {
    const std::vector<int64_t> places = positions(x, indices, attrs.axis);
    const Value old = reshape(x, {x.size()});
    const Value fresh = reshape(updates, {updates.size()});
    return reshape(attrs.reduction == "none" ? replaced(old, fresh, places)
                                             : combined(old, fresh, places, attrs.reduction),
                   x.shape());
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    const std::string& reduction = call.attributes[1].text;
    // A stride of zero would repeat an index.
    Operand& indices = call.inputs[1];
    if (reduction == "none" && indices.strides[call.attributes[0].ints[0]] == 0)
      indices.strides = dense_strides(indices.shape);
    // Every place gets a list as long as the fullest, and a product of many has no bound.
    const int64_t affordable = 2 + 16384 / (call.inputs[0].size() + 1);
    draw_indices(
        choices, call,
        reduction == "none" ? 1 : std::min<int64_t>(affordable, reduction == "mul" ? 4 : 256));
  };
}
