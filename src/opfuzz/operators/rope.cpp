#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(rope,
                "x[batch, heads, positions, width], cos[~batch, positions, pairs], sin[~batch, "
                "positions, pairs] -> y",
                (Flag, interleaved, flag())) {
  op.summary = "Rotates the first 2 * pairs of each row, pairing neighbours or the two halves";
  op.dimension("pairs").min = 1;
  op.dimension("width").min = 2;
  op.hint("cos") = op.hint("sin") = {-1, 1};
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    const int64_t most = binding.extent_of("width") / 2;
    binding.extent_of("pairs") = choices.percent(55) ? most : choices.between(1, most);
    binding.forms[2] = binding.forms[1];
  };
  op.formula([](const Value& x, const Value& cos, const Value& sin, const auto& attrs) {
    const int64_t pairs = cos.shape(-1);
    const int64_t width = x.shape(-1);
    require(2 * pairs <= width && cos.shape() == sin.shape(),
            "cos and sin must be alike, and at most half a row wide");
    const Shape per_head{cos.rank() == 3 ? cos.shape(0) : 1, 1, x.shape(2), pairs};
    const Value c = reshape(cos, per_head);
    const Value s = reshape(sin, per_head);
    const int64_t step = attrs.interleaved ? 2 : 1;
    const int64_t second_start = attrs.interleaved ? 1 : pairs;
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
  });
}
