#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

/// Mostly a range that moderate values straddle, and sometimes one that is upside down.
AttributeSpec bound(bool is_upper) {
  AttributeSpec spec = attribute::element();
  spec.draw = [is_upper, any_element = spec.draw](Choices& choices, const Call& call,
                                                  Attribute& value) {
    any_element(choices, call, value);
    const bool is_upside_down = is_upper && value.real < call.attributes[0].real;
    if (std::isnan(value.real) || choices.percent(is_upside_down ? 90 : 50)) {
      const double usual =
          is_upper ? std::fmax(call.attributes[0].real, 0) + choices.pick({0.5, 1.0, 6.0, HUGE_VAL})
                   : choices.pick({0.0, -1.0, -0.5, -3.0, -HUGE_VAL});
      const DType dtype = call.inputs[0].dtype;
      value.real = static_cast<double>(
          rounded_to(dtype, is_float(dtype) ? usual : std::fmin(usual, format_of(dtype).max)));
    }
  };
  return spec;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(clip, "x[dims...] -> y", (Real, min, bound(false)), (Real, max, bound(true))) {
  op.summary = "min(max(x, min), max), and NaN stays NaN";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    require(!std::isnan(attrs.min) && !std::isnan(attrs.max), "a bound is NaN");
    return clamp(x, attrs.min, attrs.max);
  });
}
