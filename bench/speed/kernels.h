#pragma once

// Cheap kernels on dense matrices, so that the time goes to the testing. With `double` elements
// they are the hand-written loop's scalar references.

#include <opfuzz/call.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace speed {

template <class T>
using In = opfuzz::Tensor<const T>;
template <class T>
using Out = opfuzz::Tensor<T>;
template <class T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

inline double exponential(double x) { return std::exp(x); }

/// Has no branch, so that loops over it vectorise.
inline float exponential(float x) {
  constexpr float kShifter = 0x1.8p23F;
  const float clamped = std::min(std::max(x, -110.0F), 90.0F);
  const float shifted = clamped * 1.44269504F + kShifter;
  const float n = shifted - kShifter;
  const float r = clamped - n * 0.693359375F + n * 2.12194440e-4F;
  const float series =
      1 +
      r * (1 + r * (0.5F + r * (1 / 6.0F +
                                r * (1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F + r / 5040))))));
  const auto whole =
      static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(kShifter));
  const auto power = [](int32_t exponent) {
    return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23);
  };
  return series * power(whole / 2) * power(whole - whole / 2);
}

/// Floats are combined in 16 lanes, as a vector kernel does, and doubles one by one.
template <class R, class Term, class Combine>
R reduce(int64_t count, R start, const Term& term, const Combine& combine) {
  constexpr int64_t kLanes = std::is_same_v<R, double> ? 1 : 16;
  std::array<R, kLanes> lanes;
  lanes.fill(start);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane)
      lanes[lane] = combine(lanes[lane], term(i + lane));
  }
  for (; i < count; ++i) start = combine(start, term(i));
  for (int64_t lane = 0; lane < kLanes && count >= kLanes; ++lane)
    start = combine(start, lanes[lane]);
  return start;
}

template <class R, class Term>
R sum(int64_t count, const Term& term) {
  return reduce<R>(count, 0, term, [](R a, R b) { return a + b; });
}

template <class T, class Rule>
void fill(T* __restrict to, int64_t count, const Rule& rule) {
  for (int64_t i = 0; i < count; ++i) to[i] = rule(i);
}

template <class T>
void add(In<T> a, In<T> b, Out<T> y) {
  fill(y.data(), y.size(), [a = a.data(), b = b.data()](int64_t i) { return a[i] + b[i]; });
}

template <class T>
void exp(In<T> x, Out<T> y) {
  fill(y.data(), y.size(), [x = x.data()](int64_t i) { return exponential(Real<T>(x[i])); });
}

template <class T>
void swiglu(In<T> gate, In<T> up, Out<T> y) {
  fill(y.data(), y.size(), [gate = gate.data(), up = up.data()](int64_t i) {
    return gate[i] / (1 + exponential(-gate[i])) * up[i];
  });
}

template <class T>
void softmax(In<T> x, Out<T> y) {
  using R = Real<T>;
  const int64_t n = x.shape(1);
  thread_local std::vector<R> buffer;
  buffer.resize(n);
  R* terms = buffer.data();
  for (int64_t row = 0; row < x.size(); row += n) {
    const T* from = x.data() + row;
    const R peak = reduce<R>(
        n, -INFINITY, [&](int64_t i) -> R { return from[i]; },
        [](R a, R b) { return std::max(a, b); });
    fill(terms, n, [&](int64_t i) { return exponential(from[i] - peak); });
    const R total = sum<R>(n, [&](int64_t i) { return terms[i]; });
    fill(y.data() + row, n, [&](int64_t i) { return terms[i] / total; });
  }
}

template <class T>
void rms_norm(In<T> x, In<T> scale, Out<T> y) {
  using R = Real<T>;
  const int64_t n = x.shape(1);
  for (int64_t row = 0; row < x.size(); row += n) {
    const T* from = x.data() + row;
    const R factor =
        1 / std::sqrt(sum<R>(n, [&](int64_t i) { return from[i] * from[i]; }) / n + 1e-5F);
    fill(y.data() + row, n,
         [&, scale = scale.data()](int64_t i) { return from[i] * factor * scale[i]; });
  }
}

template <class T>
void layer_norm(In<T> x, In<T> scale, In<T> bias, Out<T> y) {
  using R = Real<T>;
  const int64_t n = x.shape(1);
  for (int64_t row = 0; row < x.size(); row += n) {
    const T* from = x.data() + row;
    const R mean = sum<R>(n, [&](int64_t i) -> R { return from[i]; }) / n;
    const R squares = sum<R>(n, [&](int64_t i) { return (from[i] - mean) * (from[i] - mean); });
    const R factor = 1 / std::sqrt(squares / n + 1e-5F);
    fill(y.data() + row, n, [&, scale = scale.data(), bias = bias.data()](int64_t i) {
      return (from[i] - mean) * factor * scale[i] + bias[i];
    });
  }
}

template <class T>
void reduce_sum(In<T> x, Out<T> y) {
  const int64_t n = x.shape(1);
  fill(y.data(), y.size(), [&](int64_t row) {
    return sum<Real<T>>(n, [from = x.data() + row * n](int64_t i) { return from[i]; });
  });
}

template <class T>
void transpose(In<T> x, Out<T> y) {
  const int64_t rows = x.shape(0);
  const int64_t columns = x.shape(1);
  for (int64_t column = 0; column < columns; ++column) {
    fill(y.data() + column * rows, rows,
         [&, from = x.data() + column](int64_t row) { return from[row * columns]; });
  }
}

template <class T>
void copy_rows(In<T> from, Out<T> to) {
  for (int64_t row = 0; row < from.shape(0); ++row) {
    fill(to.data() + row * to.stride(0), from.shape(1),
         [start = from.data() + row * from.stride(0), step = from.stride(1)](int64_t i) {
           return start[i * step];
         });
  }
}

template <class T>
void slice(In<T> x, Out<T> y, const opfuzz::Attrs<"slice">& attrs) {
  for (int i = 0; i < attrs.axes.rank(); ++i)
    x = x.slice(attrs.axes[i], attrs.starts[i], attrs.ends[i], attrs.steps[i]);
  copy_rows(x, y);
}

template <class T>
void pad(In<T> x, Out<T> y, const opfuzz::Attrs<"pad">& attrs) {
  std::fill_n(y.data(), y.size(), attrs.value);
  copy_rows(x, {y.data() + attrs.pads[0] * y.stride(0) + attrs.pads[1], x.shape(), y.strides()});
}

template <class T>
void matmul(In<T> a, In<T> b, Out<T> y) {
  const int64_t k = a.shape(1);
  const int64_t n = b.shape(1);
  for (int64_t row = 0; row < a.shape(0); ++row) {
    const T* left = a.data() + row * k;
    T* result = y.data() + row * n;
    if constexpr (std::is_same_v<T, double>) {
      fill(result, n, [&](int64_t j) {
        return sum<T>(k, [&](int64_t t) { return left[t] * b.data()[t * n + j]; });
      });
    } else {
      std::fill_n(result, n, 0);
      for (int64_t t = 0; t < k; ++t) {
        for (int64_t j = 0; j < n; ++j) result[j] += left[t] * b.data()[t * n + j];
      }
    }
  }
}

/// One image, with no groups, strides, dilations or padding.
template <class T>
void conv2d(In<T> x, In<T> weight, In<T> /*bias*/, Out<T> y) {
  std::fill_n(y.data(), y.size(), 0);
  const int64_t width = y.shape(3);
  for (int64_t filter = 0; filter < y.shape(1); ++filter) {
    for (int64_t row = 0; row < y.shape(2); ++row) {
      T* __restrict result = &y(0, filter, row, 0);
      const auto each_tap = [&](const auto& use) {
        for (int64_t channel = 0; channel < x.shape(1); ++channel) {
          for (int64_t down = 0; down < weight.shape(2); ++down) {
            for (int64_t across = 0; across < weight.shape(3); ++across)
              use(weight(filter, channel, down, across), &x(0, channel, row + down, across));
          }
        }
      };
      if constexpr (std::is_same_v<T, double>) {
        fill(result, width, [&](int64_t i) {
          T total = 0;
          each_tap([&](T factor, const T* from) { total += factor * from[i]; });
          return total;
        });
      } else {
        each_tap([&](T factor, const T* from) {
          for (int64_t i = 0; i < width; ++i) result[i] += factor * from[i];
        });
      }
    }
  }
}

/// One head, with no mask.
template <class T>
void attention(In<T> q, In<T> k, In<T> v, Out<T> y, const opfuzz::Attrs<"attention">& attrs) {
  const auto matrix = [](auto heads) { return heads.select(0, 0).select(0, 0); };
  thread_local std::vector<T> buffer;
  buffer.resize(k.size() + 2 * q.shape(2) * k.shape(2));
  const Out<T> keys(buffer.data(), {k.shape(3), k.shape(2)});
  const Out<T> scores(keys.data() + keys.size(), {q.shape(2), k.shape(2)});
  const Out<T> weights(scores.data() + scores.size(), scores.shape());
  transpose<T>(matrix(k), keys);
  matmul<T>(matrix(q), keys, scores);
  for (int64_t i = 0; i < scores.size(); ++i) scores.data()[i] *= static_cast<T>(attrs.scale);
  softmax<T>(scores, weights);
  matmul<T>(weights, matrix(v), matrix(y));
}

}  // namespace speed
