#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

Value activated(std::string_view activation, const Value& x) {
  return built_in_operator(activation).apply(std::array{x}, {}, x.result_dtype())[0];
}

/// h[t] = decay[t] * h[t - 1] + input[t] along the last axis, from 0. Joining each pair of steps
/// halves the length, so the formula's depth grows only with its logarithm.
Value recurrence(const Value& decay, const Value& input) {
  const int64_t length = input.shape(-1);
  if (length == 1) return input;
  const int64_t pairs = length / 2;
  const auto firsts = [](const Value& x, int64_t count) { return slice(x, -1, {0, count, 2}); };
  const auto seconds = [&](const Value& x) { return slice(x, -1, {1, pairs, 2}); };
  const Value late = seconds(decay);
  const Value odd =
      recurrence(firsts(decay, pairs) * late, firsts(input, pairs) * late + seconds(input));
  const int64_t rest = length - pairs;
  const Value even =
      firsts(input, rest) + firsts(decay, rest) * pad(odd, -1, 1, rest - pairs - 1, 0);
  // The two are dealt back in turn.
  const Value halves = concat(std::array{even, pad(odd, -1, 0, rest - pairs, 0)}, -1);
  const Shape rows = input.shape().without(input.rank() - 1);
  const Value paired = move_axis(reshape(halves, rows + Shape{2, rest}), -1, -2);
  return slice(reshape(paired, rows + Shape{2 * rest}), -1, {0, length, 1});
}

/// Zero, give or take what a chunked kernel loses by a difference of running sums of `sizes`.
Value cancelled_sums(const Value& sizes) {
  constexpr double kLongestChunk = 256;
  constexpr int64_t kRoundingsOfPrefix = 8;
  const Value finite = select(sizes < HUGE_VAL, sizes, 0);
  const Value prefix = allow(minimum(cumsum(finite, -1), kLongestChunk * max(finite, {-1})),
                             {.roundings = kRoundingsOfPrefix});
  // What is not finite spoils the rest of its own chunk.
  // NOLINTNEXTLINE(misc-redundant-expression): an interval less itself is as wide as its error.
  return any_of(prefix - prefix, 0.0 * cumsum(sizes, -1));
}

struct Scanned {
  Value states;
  Value sizes;  ///< The same, of the inputs' magnitudes.
};

/// The recurrence with decay = exp(exponent), in any order of scanning. `drift` is the error of
/// each exponent. `later_terms` is the length of a sum over the states, which a chunked kernel
/// takes first.
Scanned scan(const Value& exponent, const Value& drift, const Value& input, int64_t later_terms) {
  const Value states = recurrence(exp(exponent), input);
  const Value decay = allow(exp(exponent + drift), {.roundings = 1});
  // In some order, a term goes through an addition for each of the others.
  const Value additions = tabulate(input.formula(), DType::i32, {input.shape(-1)},
                                   [&](int64_t t) { return t + later_terms; });
  // Each step may also round a state as a subnormal, which keeps a sequential scan from reaching 0.
  const DType compute = input.numerics().compute_dtype(input.result_dtype() == DType::f64);
  const Value sizes = allow(recurrence(decay, abs(input) + format_of(compute).min_normal),
                            {.roundings = 1}, additions);
  // What cancels early in one order does not in another, so the magnitudes' error is the bound.
  // NOLINTNEXTLINE(misc-redundant-expression)
  const Value bounded = any_of(states, states + (sizes - sizes));
  // A sequential scan never recovers from an overflow, which other orders may step over.
  const Value largest = max(select(sizes < HUGE_VAL, sizes, 0), {-1});
  return {unless_overflow(bounded, largest), sizes};
}

/// `scan`, whose backward pass is a scan from the last step to the first.
Scanned scan_with_gradient(const Value& exponent, const Value& input, int64_t later_terms) {
  // A chunked kernel takes exponents as differences of running sums, in both of its passes.
  const Value drift = cancelled_sums(abs(exponent));
  const Scanned all = scan(exponent, drift, input, later_terms);
  const int64_t length = input.shape(-1);
  with_gradient(all.states, {exponent, input}, [=](const Value& g, const Value&) {
    const auto reversed = [=](const Value& x) { return slice(x, -1, {length - 1, length, -1}); };
    const auto delayed = [](const Value& x, const Value& first) {
      return pad(x, -1, 1, -1, first);
    };
    const Value last_drift = slice(drift, -1, {length - 1, 1, 1});
    const Scanned back = scan(delayed(reversed(exponent), 0), delayed(reversed(drift), last_drift),
                              reversed(g), later_terms);
    // A scan bounds every order of its own steps, so it is closed as one factor of the backward
    // pass.
    const auto closed = [](const Value& x) { return maximum(x, -HUGE_VAL); };
    const Value by_input = closed(reversed(back.states));
    // Mamba's kernel takes the decayed state as the new one less its input.
    const Value decayed = any_of(exp(exponent) * delayed(all.states, 0), all.states - input);
    // In a chunked kernel, each later step adds a term to this gradient and takes it off again.
    const Value lost = reversed(cancelled_sums(back.sizes * reversed(all.sizes)));
    // It multiplies each pair of steps before it applies their decay.
    const Value pairs = max(back.sizes, {-1}) * max(all.sizes, {-1}) * length;
    return std::vector{by_input * decayed + closed(unless_overflow(lost, pairs)), by_input};
  });
  return all;
}

/// step * rate, where there is no initial state. A kernel may then skip the first step's decay.
Value exponent_from_rest(const Value& step, const Value& rate) {
  const Value is_later =
      tabulate(step.formula(), DType::boolean, {step.shape(-1)}, [](int64_t t) { return t > 0; });
  const auto skippable = [=](const Value& x) { return select(is_later, x, any_of(0.0, x)); };
  return with_gradient(step * rate, {step, rate}, [=](const Value& g, const Value&) {
    return std::vector{skippable(g * rate), skippable(g * step)};
  });
}

/// The formula holds every state of every step, which can be far more than any operand does.
void limit_states(Choices& choices, Binding& binding) {
  const auto size = [&](size_t input) { return binding.input_shape(input).product(); };
  const int64_t factor = choices.percent(10) ? 32 : 3;
  const int64_t most = std::clamp<int64_t>(factor * std::max(size(0), size(3)), 1024, 1 << 18);
  const char* first = choices.percent(50) ? "channels" : "states";
  for (const char* name : {first, "batch", "channels", "states"}) {
    const int64_t all = size(0) * binding.extent_of("states");
    int64_t& extent = binding.extent_of(name);
    if (all > most) extent = std::max<int64_t>(extent * most / all, 1);
  }
}

void set_signs(Operand& input, double sign) {
  for (int64_t i = 0; i < input.size(); ++i)
    input.values.set(i, std::copysign(input.values.value(i), sign));
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(causal_conv1d,
                "x[batch, channels, length], weight[channels, width], bias[channels]?, "
                "initial_state[batch, channels, history]? -> y[batch, channels, length]",
                (Text, activation, text({"none", "silu"}))) {
  op.summary = "Each channel's own filter over its last width inputs, which start from the state";
  op.dimension("width").min = 1;
  op.dimension("width").max = op.dimension("history").max = 16;
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    if (choices.percent(40)) binding.extent_of("width") = choices.between(2, 4);
    binding.extent_of("history") = binding.extent_of("width") - 1;
  };
  op.formula([](const Value& x, const Value& weight, const Value& bias, const Value& initial_state,
                const auto& attrs) {
    const int64_t channels = x.shape(1);
    const int64_t width = weight.shape(1);
    const bool has_state = initial_state.present();
    require(!has_state || initial_state.shape(2) == width - 1, "history must be width - 1");
    const Value all =
        has_state ? concat(std::array{initial_state, x}, 2) : pad(x, 2, width - 1, 0, 0);
    const Value windows =
        strided(all, x.shape() + Shape{width}, dense_strides(all.shape()) + Strides{1});
    const Value taps = reshape(has_state ? weight : may_be_skipped(weight), {channels, 1, width});
    const Value y = reshape(
        contract_then_add(windows, taps, bias.present() ? reshape(bias, {channels, 1, 1}) : bias),
        x.shape());
    if (attrs.activation == "none") return y;
    return with_scale(activated("silu", intermediate(y)), scale_of(y));
  });
}

OPFUZZ_OPERATOR(
    selective_scan,
    "x[batch, groups*channels, length], delta[batch, groups*channels, length], "
    "a[groups*channels, states]: f32, b[batch, groups, states, length], "
    "c[batch, groups, states, length], d[groups*channels]?: f32, "
    "z[batch, groups*channels, length]?, delta_bias[groups*channels]?: f32, "
    "initial_state[batch, groups*channels, states]?: f32 "
    "-> y[batch, groups*channels, length], last_state[batch, groups*channels, states]: f32",
    (Flag, delta_softplus, flag())) {
  op.summary = "Mamba's h = exp(delta a) h + delta b x, and y = (c . h + d x) * silu(z)";
  op.dimension("groups").min = op.dimension("states").min = op.dimension("length").min = 1;
  op.dimension("groups").max = 8;
  op.dimension("states").max = 256;
  op.dimension("length").max = 4200;
  op.adjust_shapes = limit_states;
  op.hint("a") = {-4, 0};
  op.hint("delta") = op.hint("delta_bias") = {-2, 1};
  op.formula([](const Value& x, const Value& delta, const Value& a, const Value& b, const Value& c,
                const Value& d, const Value& z, const Value& delta_bias, const Value& initial_state,
                const auto& attrs) {
    const int64_t batch = x.shape(0);
    const int64_t groups = b.shape(1);
    const int64_t channels = x.shape(1) / groups;
    const int64_t states = a.shape(1);
    const int64_t length = x.shape(2);
    const auto by_channel = [](const Value& each) { return reshape(each, {each.size(), 1}); };
    // The scan's axes are batch, groups, channels, states and length.
    const Shape per_step{batch, groups, channels, 1, length};
    const Shape per_group{batch, groups, 1, states, length};
    const Shape per_state{batch, groups, channels, states, 1};

    Value step = delta_bias.present() ? intermediate(delta + by_channel(delta_bias)) : delta;
    if (attrs.delta_softplus) step = intermediate(activated("softplus", step));
    step = reshape(step, per_step);
    // The allowance is for folding log2(e) into a.
    const Value rate = allow(reshape(a, per_state.without(0)), {.roundings = 2});
    const Value exponent = initial_state.present() ? step * rate : exponent_from_rest(step, rate);
    Value input = intermediate(product(step, reshape(b, per_group), reshape(x, per_step)));
    // The initial state is the input of a step before the first.
    input = pad(input, -1, 1, 0, initial_state.present() ? reshape(initial_state, per_state) : 0);
    const Scanned all = scan_with_gradient(pad(exponent, -1, 1, 0, 0), input, states);
    const auto steps_of = [&](const Value& h) { return slice(h, -1, {1, length, 1}); };

    const Value weights = reshape(c, per_group);
    Value y = reshape(sum(intermediate(steps_of(all.states)) * weights, {3}), x.shape());
    Value scale = reshape(max(steps_of(all.sizes) * abs(weights), {3}), x.shape());
    if (d.present()) {
      // It may start the sum over the states.
      const Value skip = allow(by_channel(d) * x, {.roundings = states});
      y = intermediate(y) + skip;
      scale = maximum(scale, abs(skip));
    }
    if (z.present()) {
      y = built_in_operator("swiglu").apply(std::array{z, intermediate(y)}, {},
                                            x.result_dtype())[0];
      scale = scale * z;
    }
    // A state that grows brings back what underflowed, which differs from order to order.
    // The margin leaves out a decay of 1, give or take an underflow.
    const Value grows = select(max(exponent, {3, 4}) < 0x1p-12, 0, 1);
    const auto judged = [&](const Value& result, const Value& size) {
      const Value is_free = reshape(grows, {batch, x.shape(1), 1});
      return with_scale(select(is_free, unspecified(result), result), size);
    };
    const auto last_of = [&](const Value& h) {
      return reshape(slice(h, -1, {length, 1, 1}), {batch, x.shape(1), states});
    };
    return std::array{judged(y, scale), judged(last_of(all.states), last_of(all.sizes))};
  });
  op.adjust_values = [](Choices&, Call& call) {
    set_signs(call.inputs[2], -1);
    if (call.attributes[0].ints[0] != 0) return;
    set_signs(call.inputs[1], 1);
    set_signs(call.inputs[7], 1);
  };
}
