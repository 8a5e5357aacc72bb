#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/building_blocks.h>

#include <cmath>

namespace opfuzz {
namespace {

/// A softmax that a backward pass works out from its logarithm, or again from the input.
Value from_logarithm(const Value& logarithm) {
  return allow(exp(allow(logarithm, {.roundings = 2})), {.roundings = 2, .calls = 1});
}

}  // namespace

SoftmaxParts::SoftmaxParts(const Value& x, const Dims& axes)
    : peak(max(x, axes)), shifted(x - peak) {
  // Kernels that use exp2 scale the argument by a rounded log2(e).
  const Value argument = allow(shifted, {.roundings = 2});
  terms = intermediate(exp(argument));
  weights = intermediate(shifted_exp(argument, x));
  // The maximum changes at most once for each term that counts, and never in a row of equals.
  const CountedSum sum = counted_sum(weights, axes);
  rescalings = sum.roundings;
  total = intermediate(allow(sum.total, {.roundings = 1, .calls = 1}, rescalings));
}

Value SoftmaxParts::recomputed(const Value& x) const {
  const Value log_total = intermediate(log(total));
  // The allowances are for a logsumexp that is kept in base 2.
  const Value saved = intermediate(allow(peak + log_total, {.roundings = 4}));
  const Value logarithm =
      any_of(intermediate(shifted) - log_total, allow(x, {.roundings = 2}) - saved);
  // A term that vanishes does so in every form.
  const Value again = select(weights, from_logarithm(intermediate(logarithm)), 0.0);
  return intermediate(any_of(allow(weights, {.calls = 1}) / total, again));
}

Value softmax(const Value& x, const Dims& axes) {
  const SoftmaxParts parts(x, axes);
  // A tiled kernel rescales each term once more, from its tile's maximum to the row's. That
  // factor may hold the division, and so be rounded as a subnormal of the result's own size.
  const Value y = allow(allow(parts.weights, {.calls = 1}) / parts.total, {.roundings = 1});
  return with_gradient(y, {x}, [=](const Value& g, const Value& p) {
    return std::vector{p * (g - sum(p * g, axes))};
  });
}

Value log_softmax(const Value& x, const Dims& axes) {
  const SoftmaxParts parts(x, axes);
  // The sum's largest term is 1, and its relative error is the logarithm's absolute one.
  const Value plain = parts.shifted - intermediate(log(parts.total));
  // Beside +inf the formula gives NaN, and the limit is -inf.
  const Value y = any_of(plain, select(parts.peak < HUGE_VAL, plain, parts.shifted));
  return with_gradient(with_scale(y, 1), {x}, [=](const Value& g, const Value& stored) {
    return std::vector{g - from_logarithm(stored) * sum(g, axes)};
  });
}

Value log_sum_exp(const Value& x, const Dims& axes) {
  const SoftmaxParts parts(x, axes);
  Value plain = parts.peak + intermediate(log(parts.total));
  if (x.numerics().stored_intermediates) {
    // Where each step is a pass of its own, the differences from the peak are stored too.
    const Value terms = intermediate(exp(intermediate(parts.shifted)));
    plain = any_of(plain, parts.peak + intermediate(log(intermediate(sum(terms, axes)))));
  }
  // With an infinite peak the formula gives NaN, and the limit is that peak.
  const Value y = any_of(select(abs(parts.peak) < HUGE_VAL, plain, parts.peak), plain);
  return with_gradient(
      with_scale(y, maximum(abs(parts.peak), 1)), {x}, [=](const Value& g, const Value& stored) {
        const Value share = any_of(parts.recomputed(x), from_logarithm(intermediate(x - stored)));
        return std::vector{g * select(abs(parts.peak) < HUGE_VAL, share, unspecified(x))};
      });
}

}  // namespace opfuzz
