// Losses, fused layers, sorting, experts and state-space models.

#include <numbers>
#include <numeric>

#include "any_type.h"
#include "naive_rows.h"

using namespace naive;
using naive_rows::peak_and_total;

namespace {

/// The row of x along `axis` at an index that lacks that axis.
template <class Number>
std::vector<Number> row_of(const AnyTensor& x, const Index& at, int axis) {
  std::vector<Number> row;
  for (int64_t i = 0; i < x.shape(axis); ++i)
    row.push_back(x.get<Number>(at.range(0, axis) + Index{i} + at.range(axis, at.rank())));
  return row;
}

Shape rows_of(const AnyTensor& x) { return x.shape().range(0, x.rank() - 1); }

template <class Real>
Real silu(Real x) {
  return x / (1 + std::exp(-x));
}

/// The loss on log-probabilities, which with `normalises` are made from logits.
template <class Real>
void classify(Tensors in, Tensors out, const auto& attrs, bool normalises, Real smoothing) {
  const auto weight = [&](int64_t c) { return in[2].bytes.present() ? in[2].get<Real>({c}) : 1; };
  Real total = 0;
  Real count = 0;
  for (const Index& at : indices(in[1].shape())) {
    const auto target = in[1].get<int64_t>(at);
    Real loss = 0;
    if (target != attrs.ignore_index) {
      std::vector<Real> row = row_of<Real>(in[0], at, 1);
      if (normalises) {
        const auto [peak, sum] = peak_and_total(row);
        for (Real& each : row) each = each - peak - std::log(sum);
      }
      loss = -row[target] * weight(target);
      if (smoothing > 0) {
        Real spread = 0;
        for (int64_t c = 0; c < std::ssize(row); ++c) spread -= row[c] * weight(c);
        loss = (1 - smoothing) * loss + smoothing / static_cast<Real>(row.size()) * spread;
      }
      count += weight(target);
    }
    total += loss;
    if (attrs.reduction == "none") out[0].set(at, loss);
  }
  if (attrs.reduction != "none") out[0].set({}, attrs.reduction == "sum" ? total : total / count);
}

void gate_halves(Tensors in, Tensors out, const auto& activation) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    for (const Index& i : indices(out[0].shape())) {
      const Index up = i.with(-1, i[-1] + out[0].shape(-1));
      out[0].set(i, activation(in[0].get<Real>(i)) * in[0].get<Real>(up));
    }
  });
}

std::vector<int64_t> order_of(const std::vector<long double>& row, bool descending) {
  std::vector<int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    if (descending) std::swap(a, b);
    return !std::isnan(row[a]) && (row[a] < row[b] || std::isnan(row[b]));
  });
  return order;
}

/// The last output takes the indices, and one before it the values.
void sort_rows(Tensors in, Tensors out, bool descending) {
  for (const Index& at : indices(rows_of(in[0]))) {
    const auto order = order_of(row_of<long double>(in[0], at, at.rank()), descending);
    for (int64_t i = 0; i < out[0].shape(-1); ++i) {
      out.back().set(at + Index{i}, order[i]);
      if (out.size() > 1) out[0].copy(at + Index{i}, in[0].bytes[at + Index{order[i]}]);
    }
  }
}

}  // namespace

NAIVE_KERNEL(nll_loss)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&](auto zero) { classify(in, out, attrs, false, zero); });
};

NAIVE_KERNEL(cross_entropy)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    classify(in, out, attrs, true, static_cast<Real>(attrs.label_smoothing));
  });
};

NAIVE_KERNEL(kl_div)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    Real total = 0;
    for (const Index& i : indices(in[0].shape())) {
      const auto target = in[1].get<Real>(i);
      const auto x = in[0].get<Real>(i);
      Real term = target == 0 ? 0 : target * (std::log(target) - x);
      if (attrs.log_target) term = std::exp(target) * (target - x);
      total += term;
      if (attrs.reduction == "none") out[0].set(i, term);
    }
    if (attrs.reduction == "mean") total /= static_cast<Real>(in[0].shape().product());
    if (attrs.reduction == "batchmean") total /= static_cast<Real>(in[0].shape(0));
    if (attrs.reduction != "none") out[0].set({}, total);
  });
};

NAIVE_KERNEL(add_rms_norm, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    for (const Index& at : indices(rows_of(in[0]))) {
      std::vector<Real> row = row_of<Real>(in[0], at, at.rank());
      Real squares = 0;
      for (int64_t i = 0; i < std::ssize(row); ++i) {
        row[i] += in[1].get<Real>(at + Index{i});
        squares += row[i] * row[i];
      }
      const Real root =
          std::sqrt(squares / static_cast<Real>(row.size()) + static_cast<Real>(attrs.epsilon));
      for (int64_t i = 0; i < std::ssize(row); ++i) {
        out[0].set(at + Index{i}, row[i] / root * in[2].get<Real>({i}));
        out[1].set(at + Index{i}, row[i]);
      }
    }
  });
};

NAIVE_KERNEL(silu_and_mul)(Tensors in, Tensors out) {
  gate_halves(in, out, [](auto x) { return silu(x); });
};

NAIVE_KERNEL(gelu_and_mul)(Tensors in, Tensors out, const auto& attrs) {
  gate_halves(in, out, [uses_tanh = attrs.approximate == "tanh"]<class Real>(Real x) {
    const auto slope = static_cast<Real>(std::sqrt(2 / std::numbers::pi));
    return x / 2 *
           (1 + (uses_tanh ? std::tanh(slope * (x + Real(0.044715) * x * x * x))
                           : std::erf(x / std::numbers::sqrt2_v<Real>)));
  });
};

NAIVE_KERNEL(topk)(Tensors in, Tensors out, const auto& attrs) {
  sort_rows(in, out, attrs.largest);
};
NAIVE_KERNEL(sort)(Tensors in, Tensors out, const auto& attrs) {
  sort_rows(in, out, attrs.descending);
};
NAIVE_KERNEL(argsort)(Tensors in, Tensors out, const auto& attrs) {
  sort_rows(in, out, attrs.descending);
};

NAIVE_KERNEL(moe_route)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    for (const Index& at : indices(rows_of(in[0]))) {
      std::vector<Real> scores = row_of<Real>(in[0], at, at.rank());
      const auto [peak, total] = peak_and_total(scores);
      for (Real& x : scores)
        x = attrs.scoring == "softmax" ? std::exp(x - peak) / total : 1 / (1 + std::exp(-x));
      const auto order = order_of({scores.begin(), scores.end()}, true);
      Real picked = 0;
      for (int64_t i = 0; i < attrs.k; ++i) picked += scores[order[i]];
      for (int64_t i = 0; i < attrs.k; ++i) {
        out[0].set(at + Index{i}, scores[order[i]] / (attrs.renormalize ? picked : 1));
        out[1].set(at + Index{i}, order[i]);
      }
    }
  });
};

NAIVE_KERNEL(grouped_matmul)(Tensors in, Tensors out) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    int64_t group = 0;
    for (const Index& at : indices(out[0].shape())) {
      while (at[0] >= in[2].get<int64_t>({group})) ++group;
      Real y = 0;
      for (int64_t i = 0; i < in[0].shape(1); ++i)
        y += in[0].get<Real>({at[0], i}) * in[1].get<Real>({group, i, at[1]});
      out[0].set(at, y);
    }
  });
};

NAIVE_KERNEL(causal_conv1d)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    const int64_t history = in[1].shape(1) - 1;
    for (const Index& at : indices(out[0].shape())) {
      Real y = in[2].bytes.present() ? in[2].get<Real>({at[1]}) : 0;
      for (int64_t tap = 0; tap <= history; ++tap) {
        const int64_t time = at[2] + tap - history;
        if (time < 0 && !in[3].bytes.present()) continue;
        y += in[1].get<Real>({at[1], tap}) * (time < 0 ? in[3].get<Real>(at.with(2, history + time))
                                                       : in[0].get<Real>(at.with(2, time)));
      }
      out[0].set(at, attrs.activation == "silu" ? silu(y) : y);
    }
  });
};

NAIVE_KERNEL(selective_scan)(Tensors in, Tensors out, const auto& attrs) {
  enum Input : uint8_t { x, delta, a, b, c, d, z, delta_bias, initial_state };
  with_real(in[x].dtype, [&]<class Real>(Real) {
    const auto has = [&](Input input) { return in[input].bytes.present(); };
    const auto get = [&](Input input, const Index& at) { return in[input].template get<Real>(at); };
    for (const Index& row : indices(rows_of(in[x]))) {
      const int64_t group = row[1] / (in[x].shape(1) / in[b].shape(1));
      std::vector<Real> h(in[a].shape(1));
      if (has(initial_state)) h = row_of<Real>(in[initial_state], row, 2);
      for (int64_t t = 0; t < in[x].shape(2); ++t) {
        const Index at = row + Index{t};
        Real step = get(delta, at) + (has(delta_bias) ? get(delta_bias, {row[1]}) : 0);
        if (attrs.delta_softplus && step < 40) step = std::log1p(std::exp(step));
        Real y = has(d) ? get(d, {row[1]}) * get(x, at) : 0;
        for (int64_t n = 0; n < std::ssize(h); ++n) {
          h[n] = std::exp(step * get(a, {row[1], n})) * h[n] +
                 step * get(x, at) * get(b, {row[0], group, n, t});
          y += h[n] * get(c, {row[0], group, n, t});
        }
        out[0].set(at, has(z) ? y * silu(get(z, at)) : y);
      }
      for (int64_t n = 0; n < std::ssize(h); ++n) out[1].set(row + Index{n}, h[n]);
    }
  });
};
