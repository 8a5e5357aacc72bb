#include <numeric>
#include <span>

#include "attention_queries.h"
#include "backward.h"

namespace naive {
namespace {

/// A tensor as dense rows, with a gradient for each.
template <class R>
class Rows {
 public:
  explicit Rows(const AnyTensor& x) : shape_(x.shape()), strides_(dense_strides(shape_)) {
    for (const Index& i : indices(shape_)) values_.push_back(x.get<R>(i));
    gradients_.resize(values_.size());
  }

  std::span<const R> operator[](const Index& row) const {
    return {values_.data() + start_of(row), static_cast<size_t>(shape_[-1])};
  }
  void add(const Index& row, R factor, std::span<const R> terms) {
    R* sum = gradients_.data() + start_of(row);
    for (const R term : terms) *sum++ += factor * term;
  }
  /// Hands on what a row's gradient has gathered, through `convert`, and starts it again.
  void hand_to(Backward<R>& pass, size_t output, const Index& row, const auto& convert) {
    for (int64_t i = 0; i < shape_[-1]; ++i)
      pass.add(output, row + Index{i}, convert(std::exchange(gradients_[start_of(row) + i], 0)));
  }
  void hand_to(Backward<R>& pass, size_t output, R factor) {
    for (const Index& row : indices(shape_.without(shape_.rank() - 1)))
      hand_to(pass, output, row, [&](R sum) { return sum * factor; });
  }

 private:
  int64_t start_of(const Index& row) const { return offset_of(row + Index{0}, strides_); }

  Shape shape_;
  Strides strides_;
  std::vector<R> values_;
  std::vector<R> gradients_;
};

template <class R>
R dot(std::span<const R> a, std::span<const R> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), R{0});
}

/// The products of attention's backward pass.
template <class R>
struct Products {
  Products(Tensors in, double factor)
      : q(in[0]), k(in[1]), v(in[2]), incoming(in.back()), scale(static_cast<R>(factor)) {}

  R score(const Index& query, const Index& key) const { return dot(q[query], k[key]) * scale; }
  R by_weight(const Index& query, const Index& key) const { return dot(incoming[query], v[key]); }
  /// What the softmax takes off each weight's gradient.
  R level(const Index& query, const std::vector<Index>& keys, const std::vector<R>& weights) const {
    R total = 0;
    for (size_t i = 0; i < keys.size(); ++i) total += weights[i] * by_weight(query, keys[i]);
    return total;
  }
  void add(const Index& query, const Index& key, R weight, R by_score) {
    q.add(query, by_score, k[key]);
    k.add(key, by_score, q[query]);
    v.add(key, weight, incoming[query]);
  }
  void hand_to(Backward<R>& pass) {
    q.hand_to(pass, 0, scale);
    k.hand_to(pass, 1, scale);
    v.hand_to(pass, 2, 1);
  }

  Rows<R> q;
  Rows<R> k;
  Rows<R> v;
  Rows<R> incoming;
  R scale;
};

NAIVE_KERNEL(attention_backward)(Tensors in, Tensors out, const auto& attrs) {
  enum Input : uint8_t { q, k, v, mask, bias, key_lengths };
  const auto has = [&](Input input) { return in[input].bytes.present(); };
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    Products<R> products(in, attrs.scale);
    for (const Index& row : indices(in[q].shape().range(0, 3))) {
      int64_t end =
          has(key_lengths) ? in[key_lengths].template get<int64_t>({row[0]}) : in[k].shape(2);
      if (attrs.causal == "top_left") end = std::min(end, row[2] + 1);
      if (attrs.causal == "bottom_right") end += row[2] + 1 - in[q].shape(2);
      std::vector<Index> keys;
      std::vector<R> weights;
      for (int64_t key = 0; key < end; ++key) {
        if (has(mask) && pass.input(mask, row + Index{key}) == 0) continue;
        keys.push_back({row[0], row[1] / (in[q].shape(1) / in[k].shape(1)), key});
        weights.push_back(products.score(row, keys.back()) +
                          (has(bias) ? pass.input(bias, row + Index{key}) : 0));
      }
      to_weights(weights);
      const R level = products.level(row, keys, weights);
      for (size_t i = 0; i < keys.size(); ++i) {
        const R by_score = weights[i] * (products.by_weight(row, keys[i]) - level);
        products.add(row, keys[i], weights[i], by_score);
        if (has(bias)) pass.add(3, row + Index{keys[i][2]}, by_score);
      }
    }
    products.hand_to(pass);
  });
};

/// How a fused kernel gets the weights, and how it multiplies by them.
enum class Style : uint8_t {
  from_inputs,
  from_saved,    ///< From the logsumexp and the result.
  tensor_cores,  ///< The same, with the tensors' type for operands and for each head's sums.
};

template <class R>
R narrowed(R x, DType dtype, Style style) {
  if (style != Style::tensor_cores || size_of(dtype) >= 4) return x;
  return dtype == DType::f16 ? static_cast<R>(static_cast<f16>(x))
                             : static_cast<R>(static_cast<bf16>(x));
}

/// `slopes` is that input's position. The saved outputs follow it.
void of_banded(Tensors in, Tensors out, const auto& attrs, decltype(each_flash_query)* each_query,
               size_t slopes, Style style) {
  const bool has_slopes = in[slopes].bytes.present();
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    Products<R> products(in, attrs.scale);
    const Rows<R> y(in[slopes + 1]);
    const auto cap = static_cast<R>(attrs.softcap);
    const auto narrow = [&](R x) { return narrowed(x, in[0].dtype, style); };
    each_query(in, [&](const Query& query) {
      const R slope = has_slopes ? pass.input(slopes, query.slope) : 0;
      std::vector<Index> keys;
      std::vector<R> weights;
      std::vector<R> distances;
      std::vector<R> cap_slopes;
      query.each_seen(attrs, [&](const Index& key, int64_t distance) {
        const R score = products.score(query.q, key);
        const R share = cap > 0 ? std::tanh(score / cap) : 0;
        keys.push_back(key);
        distances.push_back(static_cast<R>(distance));
        cap_slopes.push_back(1 - share * share);
        weights.push_back((cap > 0 ? cap * share : score) - slope * distances.back());
      });
      R level = 0;
      if (style == Style::from_inputs) {
        to_weights(weights);
        level = products.level(query.q, keys, weights);
      } else {
        const R lse = pass.input(slopes + 2, query.lse);
        for (R& weight : weights) weight = lse == -INFINITY ? 0 : std::exp(weight - lse);
        level = dot(products.incoming[query.q], y[query.q]);
      }
      for (size_t i = 0; i < keys.size(); ++i) {
        const R by_score = weights[i] * (products.by_weight(query.q, keys[i]) - level);
        products.add(query.q, keys[i], narrow(weights[i]), narrow(by_score * cap_slopes[i]));
        if (has_slopes) pass.add(3, query.slope, -by_score * distances[i]);
      }
      if (style != Style::tensor_cores || query.place + 1 < query.queries) return;
      for (const Index& key : query.keys) {
        products.k.hand_to(pass, 1, key, [&](R sum) { return narrow(sum * products.scale); });
        products.v.hand_to(pass, 2, key, narrow);
      }
    });
    products.hand_to(pass);
  });
}

OPFUZZ_DECLARE(naive, flash_attention_backward,
               R"(numerics = { f16.matmul_inputs = "f16", bf16.matmul_inputs = "bf16" })");
NAIVE_KERNEL(flash_attention_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_banded(in, out, attrs, each_flash_query, 3, Style::tensor_cores);
};

NAIVE_KERNEL(varlen_attention_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_banded(in, out, attrs, each_varlen_query, 5, Style::from_saved);
};

NAIVE_KERNEL(paged_attention_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_banded(in, out, attrs, each_paged_query, 5, Style::from_inputs);
};

NAIVE_KERNEL(merge_attention_states_backward)(Tensors in, Tensors out) {
  enum Input : uint8_t { part_y, part_lse, y, lse, grad_y, grad_lse };
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    const Rows<R> parts(in[part_y]);
    const Rows<R> merged(in[y]);
    const Rows<R> incoming(in[grad_y]);
    for (const Index& row : indices(in[lse].shape())) {
      std::vector<R> weights;
      for (int64_t part = 0; part < in[part_y].shape(0); ++part)
        weights.push_back(pass.input(part_lse, Index{part} + row));
      to_weights(weights);
      const R level = dot(incoming[row], merged[row]) - pass.input(grad_lse, row);
      for (int64_t part = 0; part < std::ssize(weights); ++part) {
        const Index at = Index{part} + row;
        for (int64_t i = 0; i < in[y].shape(2); ++i)
          pass.add(0, at + Index{i}, weights[part] * incoming[row][i]);
        pass.add(1, at, weights[part] * (dot(incoming[row], parts[at]) - level));
      }
    }
  });
};

NAIVE_KERNEL(write_cache_backward)(Tensors in, Tensors out) {
  for (const Index& i : indices(in[0].shape())) out[0].copy(i, in.back().bytes[i]);
  const int64_t page_size = in[0].shape(1);
  for (const Index& i : indices(in[1].shape())) {
    const auto slot = in[2].get<int64_t>({i[0]});
    out[1].set(i, 0.0F);
    if (slot < 0) continue;
    const Index place{slot / page_size, slot % page_size, i[1], i[2]};
    out[1].copy(i, in.back().bytes[place]);
    out[0].set(place, 0.0F);
  }
};

}  // namespace
}  // namespace naive
