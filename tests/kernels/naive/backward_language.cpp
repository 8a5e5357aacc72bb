// Losses, fused layers, rotations, experts and state-space models.

#include "activation_slopes.h"
#include "backward.h"
#include "naive_rows.h"

namespace naive {
namespace {

using Row = const std::vector<Index>&;

/// Of nll_loss, or with `normalises` of cross_entropy. It skips the rows that are ignored.
void of_classification(Tensors in, Tensors out, const auto& attrs, bool normalises,
                       double smoothing) {
  const bool has_weight = in[2].bytes.present();
  const bool is_mean = attrs.reduction == "mean";
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    const auto weight = [&](int64_t c) { return has_weight ? pass.input(2, {c}) : 1; };
    R count = 0;
    for (const Index& at : indices(in[1].shape())) {
      const auto target = in[1].get<int64_t>(at);
      if (target != attrs.ignore_index) count += weight(target);
    }
    each_row_of(in[0].shape(), {1}, [&](const Index& first, Row row) {
      const auto target = in[1].get<int64_t>(first.without(1));
      if (target == attrs.ignore_index) return;
      const R g = pass.incoming(attrs.reduction == "none" ? first.without(1) : Index{}) /
                  (is_mean ? count : 1);
      std::vector<R> logs;
      for (const Index& i : row) logs.push_back(pass.input(0, i));
      if (normalises) {
        const auto [peak, total] = naive_rows::peak_and_total(logs);
        for (R& each : logs) each = each - peak - std::log(total);
      }
      R mass = 0;
      const auto aim_at = [&](int64_t c, double share) {
        const R part = g * static_cast<R>(share);
        mass += part * weight(c);
        pass.add(0, row[c], -part * weight(c));
        if (has_weight) pass.add(1, {c}, -part * logs[c]);
      };
      aim_at(target, 1 - smoothing);
      for (int64_t c = 0; smoothing > 0 && c < std::ssize(row); ++c)
        aim_at(c, smoothing / static_cast<double>(row.size()));
      for (size_t c = 0; normalises && c < row.size(); ++c)
        pass.add(0, row[c], mass * std::exp(logs[c]));
      if (has_weight && is_mean) pass.add(1, {target}, -g * pass.input(3, {}));
    });
  });
}

NAIVE_KERNEL(nll_loss_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_classification(in, out, attrs, false, 0);
};

NAIVE_KERNEL(cross_entropy_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_classification(in, out, attrs, true, attrs.label_smoothing);
};

NAIVE_KERNEL(kl_div_backward)(Tensors in, Tensors out, const auto& attrs) {
  int64_t count = attrs.reduction == "mean" ? in[0].shape().product() : 1;
  if (attrs.reduction == "batchmean") count = in[0].shape(0);
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[0].shape())) {
      const R g = pass.incoming(attrs.reduction == "none" ? i : Index{}) / static_cast<R>(count);
      const R target = pass.input(1, i);
      const R p = attrs.log_target ? std::exp(target) : target;
      const R slope = (attrs.log_target ? target : std::log(target)) - pass.input(0, i) + 1;
      pass.add(0, i, -g * p);
      pass.add(1, i, g * slope * (attrs.log_target ? p : 1));
    }
  });
};

/// It works from the sum as that was stored.
NAIVE_KERNEL(add_rms_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  enum Input : uint8_t { x, residual, scale, y, sum, grad_y, grad_sum };
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[x].shape(), {in[x].rank() - 1}, [&](const Index&, Row row) {
      const auto scaled = [&](const Index& i) {
        return pass.input(grad_y, i) * pass.input(scale, i);
      };
      const auto count = static_cast<R>(row.size());
      R squares = 0;
      for (const Index& i : row) squares += pass.input(sum, i) * pass.input(sum, i);
      const R inverse = 1 / std::sqrt(squares / count + static_cast<R>(attrs.epsilon));
      R slope = 0;
      for (const Index& i : row) slope += scaled(i) * pass.input(sum, i) * inverse;
      for (const Index& i : row) {
        const R normal = pass.input(sum, i) * inverse;
        const R g = inverse * (scaled(i) - normal * slope / count) + pass.input(grad_sum, i);
        pass.add(x, i, g);
        pass.add(residual, i, g);
        pass.add(scale, i, pass.input(grad_y, i) * normal);
      }
    });
  });
};

/// `parts(x)` gives the activation's factor, and its derivative.
void of_halves(Tensors in, Tensors out, const auto& parts) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) {
      const Index up = i.with(-1, i[-1] + in[1].shape(-1));
      const auto [share, slope] = parts(pass.input(0, i));
      pass.add(0, i, pass.incoming(i) * pass.input(0, up) * slope);
      pass.add(0, up, pass.incoming(i) * pass.input(0, i) * share);
    }
  });
}

NAIVE_KERNEL(silu_and_mul_backward)(Tensors in, Tensors out) {
  of_halves(in, out, [](auto x) { return std::pair(logistic(x), silu_slope(x)); });
};

NAIVE_KERNEL(gelu_and_mul_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_halves(in, out, [&](auto x) { return gelu_parts(x, attrs.approximate == "tanh"); });
};

/// Turns the incoming gradient back. `turn_of(angle)` gives the cosine and the sine.
template <class R>
void turn_back(Backward<R>& pass, const Shape& shape, int64_t pairs, bool interleaved,
               bool has_tables, const auto& turn_of) {
  for (const Index& i : indices(shape)) {
    if (i[3] >= 2 * pairs) pass.add(0, i, pass.incoming(i));
    if (i[3] >= pairs) continue;
    const Index a = i.with(3, interleaved ? 2 * i[3] : i[3]);
    const Index b = i.with(3, a[3] + (interleaved ? 1 : pairs));
    const Index angle = i.without(1);
    const auto [cos, sin] = turn_of(angle);
    pass.add(0, a, pass.incoming(a) * cos + pass.incoming(b) * sin);
    pass.add(0, b, pass.incoming(b) * cos - pass.incoming(a) * sin);
    if (!has_tables) continue;
    pass.add(1, angle, pass.incoming(a) * pass.input(0, a) + pass.incoming(b) * pass.input(0, b));
    pass.add(2, angle, pass.incoming(b) * pass.input(0, a) - pass.incoming(a) * pass.input(0, b));
  }
}

NAIVE_KERNEL(rope_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&](auto& pass) {
    turn_back(pass, in[0].shape(), in[1].shape(-1), attrs.interleaved, true,
              [&](const Index& i) { return std::pair(pass.input(1, i), pass.input(2, i)); });
  });
};

NAIVE_KERNEL(rope_at_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    turn_back(pass, in[0].shape(), attrs.pairs, attrs.interleaved, false, [&](const Index& i) {
      const R power = std::pow(static_cast<R>(attrs.base), static_cast<R>(i[2]) / attrs.pairs);
      const R angle = pass.input(1, {i[1]}) / power;
      return std::pair(std::cos(angle), std::sin(angle));
    });
  });
};

NAIVE_KERNEL(grouped_matmul_backward)(Tensors in, Tensors out) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    int64_t group = 0;
    for (const Index& at : indices(in[3].shape())) {
      while (at[0] >= in[2].get<int64_t>({group})) ++group;
      const R g = pass.incoming(at);
      for (int64_t i = 0; i < in[0].shape(1); ++i) {
        pass.add(0, {at[0], i}, g * pass.input(1, {group, i, at[1]}));
        pass.add(1, {group, i, at[1]}, g * pass.input(0, {at[0], i}));
      }
    }
  });
};

NAIVE_KERNEL(causal_conv1d_backward)(Tensors in, Tensors out, const auto& attrs) {
  enum Input : uint8_t { x, weight, bias, initial_state };
  const int64_t history = in[weight].shape(1) - 1;
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& at : indices(in[x].shape())) {
      const auto each_term = [&](const auto& visit) {
        for (int64_t tap = 0; tap <= history; ++tap) {
          const int64_t time = at[2] + tap - history;
          if (time >= 0 || in[initial_state].bytes.present())
            visit(time < 0 ? initial_state : x, at.with(2, time < 0 ? history + time : time),
                  Index{at[1], tap});
        }
      };
      R g = pass.incoming(at);
      if (attrs.activation == "silu") {
        R y = in[bias].bytes.present() ? pass.input(bias, {at[1]}) : 0;
        each_term([&](Input from, const Index& i, const Index& tap) {
          y += pass.input(from, i) * pass.input(weight, tap);
        });
        g *= silu_slope(y);
      }
      if (in[bias].bytes.present()) pass.add(bias, {at[1]}, g);
      each_term([&](Input from, const Index& i, const Index& tap) {
        pass.add(from, i, g * pass.input(weight, tap));
        pass.add(weight, tap, g * pass.input(from, i));
      });
    }
  });
};

/// One channel of a selective scan. It keeps every state, and then walks back in time.
template <class R>
void scan_back(Backward<R>& pass, Tensors in, const Index& row, bool has_softplus) {
  enum Input : uint8_t { x, delta, a, b, c, d, z, delta_bias, initial, y, last, grad_y, grad_last };
  const auto has = [&](Input input) { return in[input].bytes.present(); };
  const auto get = [&](Input input, const Index& at) {
    return has(input) ? pass.input(input, at) : 0;
  };
  const auto add = [&](Input input, const Index& at, R term) {
    if (has(input)) pass.add(input, at, term);
  };
  const int64_t group = row[1] / (in[x].shape(1) / in[b].shape(1));
  const int64_t states = in[a].shape(1);
  const auto raw_step = [&](const Index& at) { return get(delta, at) + get(delta_bias, {row[1]}); };
  const auto step_of = [&](R raw) {
    return has_softplus && raw < 40 ? std::log1p(std::exp(raw)) : raw;
  };
  std::vector<R> h;
  std::vector<R> by_state;
  for (int64_t n = 0; n < states; ++n) {
    h.push_back(get(initial, row + Index{n}));
    by_state.push_back(get(grad_last, row + Index{n}));
  }
  for (int64_t t = 0; t < in[x].shape(2); ++t) {
    const R step = step_of(raw_step(row + Index{t}));
    for (int64_t n = 0; n < states; ++n)
      h.push_back(std::exp(step * get(a, {row[1], n})) * h[t * states + n] +
                  step * get(x, row + Index{t}) * get(b, {row[0], group, n, t}));
  }
  for (int64_t t = in[x].shape(2); t-- > 0;) {
    const Index at = row + Index{t};
    const R step = step_of(raw_step(at));
    const R u = get(x, at);
    const R g = get(grad_y, at) * (has(z) ? get(z, at) * logistic(get(z, at)) : 1);
    R ungated = has(d) ? get(d, {row[1]}) * u : 0;
    R by_step = 0;
    for (int64_t n = 0; n < states; ++n) {
      const Index shared{row[0], group, n, t};
      const R rate = get(a, {row[1], n});
      const R state = h[(t + 1) * states + n];
      const R by_input = by_state[n] + g * get(c, shared);
      by_state[n] = by_input * std::exp(step * rate);
      const R by_exponent = by_state[n] * h[t * states + n];
      ungated += state * get(c, shared);
      by_step += by_exponent * rate + by_input * u * get(b, shared);
      add(x, at, by_input * step * get(b, shared));
      add(a, {row[1], n}, by_exponent * step);
      add(b, shared, by_input * step * u);
      add(c, shared, g * state);
    }
    if (has_softplus) by_step *= logistic(raw_step(at));
    if (has(d)) add(x, at, g * get(d, {row[1]}));
    add(delta, at, by_step);
    add(d, {row[1]}, g * u);
    add(z, at, get(grad_y, at) * ungated * silu_slope(get(z, at)));
    add(delta_bias, {row[1]}, by_step);
  }
  for (int64_t n = 0; n < states; ++n) add(initial, row + Index{n}, by_state[n]);
}

NAIVE_KERNEL(selective_scan_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&](auto& pass) {
    for (const Index& row : indices(in[0].shape().range(0, 2)))
      scan_back(pass, in, row, attrs.delta_softplus);
  });
};

}  // namespace
}  // namespace naive
