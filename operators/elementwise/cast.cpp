#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(cast, "x[dims...] -> y", (Flag, saturate, flag(true))) {
  op.summary =
      "Rounds once; saturate applies to f8 results; a float outside an integer's range is free";
  op.result_types = kAllTypes | kFourBitTypes;
  op.types = op.result_types | kBlockTypes;
  op.checks_zero_sign = true;
  op.takes_signalling_nans = true;
  op.formula([](const Value& x, const auto& attrs) {
    const DType to = x.result_dtype();
    const Format& format = format_of(to);
    if (to == DType::boolean) return select(x, 1, 0);
    if (kFloat8s.contains(to) && attrs.saturate) return clamp(x, -format.max, format.max);
    // It has no NaN, and no value for what overflows.
    if (to == DType::f4e2m1)
      return select(is_nan(x), unspecified(x), clamp(x, -format.max, format.max));
    if (is_float(to) || x.type() == NumberType::integer) return x;
    const Value whole = trunc(x);
    const Value free = unspecified(x);
    return select(whole < std::ldexp(1, format.precision),
                  select(whole < lowest_of(to), free, whole), free);
  });
  op.adjust_values = [](Choices& /*choices*/, Call& call) {
    // Most floats are brought into the range of an integer result, since the rest test nothing.
    Elements& values = call.inputs[0].values;
    const DType to = call.outputs[0].dtype;
    if (!is_float(values.dtype()) || is_float(to) || to == DType::boolean) return;
    const double range = std::ldexp(1, format_of(to).precision);
    for (int64_t i = 0; i < values.size(); ++i) {
      const auto value = static_cast<double>(values.value(i));
      if (i % 32 == 31 || !std::isfinite(value) || (value > lowest_of(to) - 1 && value < range))
        continue;
      values.set(i, std::ldexp(lowest_of(to) == 0 ? std::fabs(value) : value,
                               std::min(0, format_of(to).precision - 1 - std::ilogb(value))));
    }
  };
}
