#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

Value rotated(const Value& x, const Value& cos, const Value& sin, bool interleaved) {
  const int64_t pairs = cos.shape(-1);
  const int64_t width = x.shape(-1);
  require(2 * pairs <= width && cos.shape() == sin.shape(),
          "cos and sin must be alike, and at most half a row wide");
  const Shape per_head{cos.rank() == 3 ? cos.shape(0) : 1, 1, x.shape(2), pairs};
  const Value c = reshape(cos, per_head);
  const Value s = reshape(sin, per_head);
  const int64_t step = interleaved ? 2 : 1;
  const int64_t second_start = interleaved ? 1 : pairs;
  const Value a = slice(x, 3, {0, pairs, step});
  const Value b = slice(x, 3, {second_start, pairs, step});
  const auto placed = [&](const Value& half, int64_t start, const Value& rest) {
    return take(
        half, 3, width,
        [&](int64_t i) {
          return i >= start && (i - start) % step == 0 && i < start + pairs * step
                     ? (i - start) / step
                     : -1;
        },
        rest);
  };
  const Value y = placed(a * c - b * s, 0, placed(a * s + b * c, second_start, x));
  return with_scale(y, placed(maximum(abs(a * c), abs(b * s)), 0,
                              placed(maximum(abs(a * s), abs(b * c)), second_start, 0)));
}

int64_t draw_pairs(Choices& choices, int64_t width) {
  return choices.percent(55) ? width / 2 : choices.between(1, width / 2);
}

AttributeSpec pairs_that_fit() {
  AttributeSpec spec = attribute::integer(1, kMaxCaseElements);
  spec.draw = [](Choices& choices, const Call& call, Attribute& value) {
    value.ints = {draw_pairs(choices, call.inputs[0].shape[3])};
  };
  return spec;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(rope,
                "x[batch, heads, positions, width], cos[~batch, positions, pairs], sin[~batch, "
                "positions, pairs] -> y",
                (Flag, interleaved, flag())) {
  op.summary = "Rotates the first 2 * pairs of each row, pairing neighbours or the two halves";
  op.dimension("pairs").min = 1;
  op.dimension("width").min = 2;
  op.hint("cos") = op.hint("sin") = {-1, 1};
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    binding.extent_of("pairs") = draw_pairs(choices, binding.extent_of("width"));
    binding.forms[2] = binding.forms[1];
  };
  op.formula([](const Value& x, const Value& cos, const Value& sin, const auto& attrs) {
    return rotated(x, cos, sin, attrs.interleaved);
  });
}

OPFUZZ_OPERATOR(rope_at, "x[batch, heads, positions, width], at[positions]: i32 -> y",
                (Int, pairs, pairs_that_fit()),
                (Real, base, real({10000, 500000, 1e6F}, 100, 1e5F)), (Flag, interleaved, flag())) {
  op.summary = "rope that works out its angles: at * base^(-i / pairs) for pair i";
  op.dimension("width").min = 2;
  op.dimension("width").max = 256;
  op.formula([](const Value& x, const Value& at, const auto& attrs) {
    const int64_t pairs = attrs.pairs;
    require(2 * pairs <= x.shape(3) && attrs.base > 0,
            "pairs must fit a row, and base be positive");
    const Value steps = tabulate(x.formula(), DType::i32, {pairs}, [](int64_t i) { return -i; });
    const Value base = Value::known(x.formula(), {}, Elements(DType::f32, {attrs.base}));
    // Kernels take a power, or e to a multiple of the logarithm, or multiply from pair to pair.
    const Value frequency = allow(exp(steps / pairs * log(base)),
                                  {.roundings = pairs, .function = Function::pow, .calls = pairs});
    const Value angle = reshape(at, {at.size(), 1}) * frequency;
    return rotated(x, cos(angle), sin(angle), attrs.interleaved);
  });
  // An angle's error grows with its position, and with the number of pairs.
  op.adjust_values = [](Choices& choices, Call& call) {
    Elements& at = call.inputs[1].values;
    const bool is_long = call.attributes[0].ints[0] <= 4 && choices.percent(8);
    const int64_t end = is_long ? 1 << 17 : choices.pick({2, 16, 128, 128, 1024, 8192});
    Choices bulk(choices.bits(4));
    for (int64_t i = 0; i < at.size(); ++i) at.set_bits(i, bulk.below(end));
  };
}
