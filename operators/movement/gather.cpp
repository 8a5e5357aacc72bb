#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(
    gather, "x[before..., n, after...], indices[picks...]: i64 -> y[before..., picks..., after...]",
    (Int, axis, position())) {
  op.summary = "Indices may be negative, and must be in range";
  op.types = kAllTypes;
  op.dimension("n").min = 1;
  op.formula([](const Value& x, const Value& indices, const auto& attrs) {
    const int axis = normalize_axis(attrs.axis, x.rank());
    const int64_t extent = x.shape(axis);
    const Elements* values = indices.has_values() ? &indices.operand().values : nullptr;
    const Value picked = take(x, axis, indices.size(), [&](int64_t i) {
      const int64_t index = values == nullptr ? 0 : static_cast<int64_t>(values->bits(i));
      return index < 0 ? index + extent : index;
    });
    return reshape(
        picked, x.shape().range(0, axis) + indices.shape() + x.shape().range(axis + 1, x.rank()));
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    const int64_t extent = call.inputs[0].shape[call.attributes[0].ints[0]];
    const int64_t lowest = choices.percent(50) ? -extent : 0;
    Choices bulk(choices.bits(4));
    Elements& indices = call.inputs[1].values;
    for (int64_t i = 0; i < indices.size(); ++i) {
      indices.set_bits(
          i, bulk.percent(15) ? bulk.pick({lowest, extent - 1}) : bulk.between(lowest, extent - 1));
    }
  };
}
