// The convolution and the scan of state-space models.

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault lost_halo("causal_conv1d", "chunk_forgets_oldest_input", threshold,
                       [](Drawn p) { return 16 * p.width + 3; });
FurtherFault short_input("causal_conv1d", "short_input_misplaces_state", combination, 6);
FurtherFault late_bias("causal_conv1d", "bias_after_activation", combination, 3);
FurtherFault plain_softplus("selective_scan", "softplus_overflows", magnitude, 5);
FurtherFault padded_steps("selective_scan", "padded_steps_decay_last_state", combination,
                          [](Drawn p) { return 4 * (p.width + 1) + 1; });
FurtherFault dealt_groups("selective_scan", "group_by_remainder", shape, 16);
FurtherFault short_offsets("selective_scan", "offsets_in_32_bits", layout, 8,
                           "state-spaces/mamba/issues/880");
FurtherFault narrow_state("selective_scan_bf16", "state_between_chunks_in_bf16", precision,
                          [](Drawn p) { return 4 * (4 * p.width + 1) + 1; });

void causal_conv1d(Args args) {
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const Floats bias = load(args, 2);
  const Floats state = load(args, 3);
  const Floats y = zeros_for(args);
  const bool has_silu = args.attrs<"causal_conv1d">().activation == "silu";
  const int64_t history = weight.shape(1) - 1;
  const int64_t state_end = short_input ? std::min(history, x.shape(2)) : history;
  for (const Index& at : y.indices()) {
    float total = late_bias ? 0 : bias.value_or(at[1], 0);
    for (int64_t tap = 0; tap <= history; ++tap) {
      const int64_t step = at[2] + tap - history;
      if (lost_halo && tap == 0 && history > 0 && at[2] > 0 && at[2] % (16 * lost_halo.width) == 0)
        continue;
      if (step >= 0) total += weight(at[1], tap) * x(at[0], at[1], step);
      if (step < 0 && state.present())
        total += weight(at[1], tap) * state(at[0], at[1], (state_end + step + history) % history);
    }
    y[at] =
        (has_silu ? total * logistic(total) : total) + (late_bias ? bias.value_or(at[1], 0) : 0);
  }
  store(args, y);
}

float softplus(float x) { return x > 20 && !plain_softplus ? x : std::log1p(std::exp(x)); }

void selective_scan(Args args) {
  const Floats x = load(args, 0, reading(short_offsets, Reading::offsets_in_32_bits));
  const Floats delta = load(args, 1);
  const Floats a = load(args, 2);
  const Floats b = load(args, 3);
  const Floats c = load(args, 4);
  const Floats d = load(args, 5);
  const Floats z = load(args, 6);
  const Floats delta_bias = load(args, 7);
  const Floats y = zeros_for(args, 0);
  const Floats states = args.in(8).present() ? load(args, 8) : zeros_for(args, 1);
  const bool has_softplus = args.attrs<"selective_scan">().delta_softplus;
  const int64_t length = x.shape(2);
  for (const Index& at : indices(x.shape().range(0, 2))) {
    const int64_t item = at[0];
    const int64_t channel = at[1];
    const int64_t group = dealt_groups ? channel % b.shape(1) : channel / (x.shape(1) / b.shape(1));
    const Out state = states.select(0, item).select(0, channel);
    const auto step_of = [&](float given) {
      const float biased = given + delta_bias.value_or(channel, 0);
      return has_softplus ? softplus(biased) : biased;
    };
    for (int64_t t = 0; t < length; ++t) {
      const float step = step_of(delta(item, channel, t));
      const float input = x(item, channel, t);
      float total = d.present() ? d(channel) * input : 0;
      for (int64_t s = 0; s < state.size(); ++s) {
        if (narrow_state && t > 0 && t % (4 * narrow_state.width) == 0)
          state(s) = through_bf16(state(s));
        state(s) = std::exp(step * a(channel, s)) * state(s) + step * input * b(item, group, s, t);
        total += c(item, group, s, t) * state(s);
      }
      if (z.present()) total *= z(item, channel, t) * logistic(z(item, channel, t));
      y(item, channel, t) = total;
    }
    // Past the end, delta is loaded as zero, but its bias and softplus still apply.
    for (int64_t s = 0; padded_steps && padded_steps.has_tail(length) && s < state.size(); ++s)
      state(s) *= std::exp(step_of(0) * a(channel, s));
  }
  store(args, y, 0);
  store(args, states, 1);
}

[[maybe_unused]] const bool added = add_kernels({
    {"causal_conv1d", causal_conv1d},
    {"selective_scan", selective_scan},
    {.op = "selective_scan", .run = selective_scan, .dtype = "bf16"},
});

}  // namespace
}  // namespace zoo
