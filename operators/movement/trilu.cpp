#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

/// Mostly near the main diagonal, and at times at or just past a corner.
AttributeSpec diagonal() {
  AttributeSpec spec = attribute::integer(-kMaxCaseElements, kMaxCaseElements);
  spec.draw = [](Choices& choices, const Call& call, Attribute& k) {
    const Shape& shape = call.inputs[0].shape;
    const int64_t any = choices.between(-shape[-2] - 2, shape[-1] + 2);
    k.ints = {
        choices.pick<int64_t>({0, 0, 1, -1, -shape[-2], shape[-1] - 1, shape[-1], any, any, any})};
  };
  return spec;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(trilu, "x[batch..., m, n] -> y", (Int, k, diagonal()), (Flag, upper, flag(true))) {
  op.summary = "Keeps diagonal k and all above it, or below it; the rest is zero";
  op.types = kAllTypes;
  op.formula([](const Value& x, const auto& attrs) {
    const int64_t n = x.shape(-1);
    const Value is_kept = tabulate(x.formula(), DType::boolean, {x.shape(-2), n}, [&](int64_t i) {
      const int64_t diagonal = i % n - i / n;
      return (attrs.upper ? diagonal >= attrs.k : diagonal <= attrs.k) ? 1 : 0;
    });
    return select(is_kept, x, 0);
  });
}
