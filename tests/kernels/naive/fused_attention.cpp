#include "attention_queries.h"

using namespace naive;

namespace {

/// The slopes are the last input.
template <class Real>
void attend_as(Tensors in, Tensors out, const Query& query, const auto& attrs) {
  const auto cap = static_cast<Real>(attrs.softcap);
  std::vector<Real> scores;
  std::vector<Index> seen;
  query.each_seen(attrs, [&](const Index& key, int64_t distance) {
    Real score = 0;
    for (int64_t i = 0; i < in[0].shape(-1); ++i)
      score += in[0].get<Real>(query.q + Index{i}) * in[1].get<Real>(key + Index{i});
    score *= static_cast<Real>(attrs.scale);
    if (cap > 0) score = cap * std::tanh(score / cap);
    if (in.back().bytes.present())
      score -= in.back().get<Real>(query.slope) * static_cast<Real>(distance);
    scores.push_back(score);
    seen.push_back(key);
  });
  const Real lse = to_weights(scores);
  if (out.size() > 1) out[1].set(query.lse, lse);
  for (int64_t i = 0; i < in[2].shape(-1); ++i) {
    Real y = 0;
    for (size_t key = 0; key < seen.size(); ++key)
      y += scores[key] * in[2].get<Real>(seen[key] + Index{i});
    out[0].set(query.q + Index{i}, y);
  }
}

void attend(Tensors in, Tensors out, const Query& query, const auto& attrs) {
  with_real(in[0].dtype, [&]<class Real>(Real) { attend_as<Real>(in, out, query, attrs); });
}

}  // namespace

void naive::each_flash_query(Tensors in, const QueryVisitor& visit) {
  const int64_t repeats = in[0].shape(1) / in[1].shape(1);
  for (const Index& row : indices(in[0].shape().range(0, 3))) {
    Query query{row, row, row.range(0, 2), row[2], in[0].shape(2), {}};
    for (int64_t key = 0; key < in[1].shape(2); ++key)
      query.keys.push_back({row[0], row[1] / repeats, key});
    visit(query);
  }
}

void naive::each_varlen_query(Tensors in, const QueryVisitor& visit) {
  const int64_t repeats = in[0].shape(1) / in[1].shape(1);
  for (const Index& at : indices({in[3].shape(0) - 1, in[0].shape(1)})) {
    const int64_t head = at[1];
    const auto first = in[3].get<int64_t>({at[0]});
    Query query{.slope = {head}, .queries = in[3].get<int64_t>({at[0] + 1}) - first};
    for (auto key = in[4].get<int64_t>({at[0]}); key < in[4].get<int64_t>({at[0] + 1}); ++key)
      query.keys.push_back({key, head / repeats});
    for (; query.place < query.queries; ++query.place) {
      query.q = {first + query.place, head};
      query.lse = {head, first + query.place};
      visit(query);
    }
  }
}

void naive::each_paged_query(Tensors in, const QueryVisitor& visit) {
  const int64_t repeats = in[0].shape(2) / in[1].shape(2);
  const int64_t page_size = in[1].shape(1);
  for (const Index& row : indices(in[0].shape().range(0, 3))) {
    Query query{row, {}, {row[2]}, row[1], in[0].shape(1), {}};
    for (int64_t key = 0; key < in[4].get<int64_t>({row[0]}); ++key) {
      query.keys.push_back(
          {in[3].get<int64_t>({row[0], key / page_size}), key % page_size, row[2] / repeats});
    }
    visit(query);
  }
}

NAIVE_KERNEL(flash_attention)(Tensors in, Tensors out, const auto& attrs) {
  std::vector<AnyTensor> all = in;
  if (in[3].bytes.present()) all[3] = in[3].broadcast_to(in[0].shape().range(0, 2));
  each_flash_query(in, [&](const Query& query) { attend(all, out, query, attrs); });
};

NAIVE_KERNEL(varlen_attention)(Tensors in, Tensors out, const auto& attrs) {
  each_varlen_query(in, [&](const Query& query) { attend(in, out, query, attrs); });
};

NAIVE_KERNEL(paged_attention)(Tensors in, Tensors out, const auto& attrs) {
  each_paged_query(in, [&](const Query& query) { attend(in, out, query, attrs); });
};

NAIVE_KERNEL(merge_attention_states)(Tensors in, Tensors out) {
  with_real(in[0].dtype, [&]<class Real>(Real) {
    for (const Index& row : indices(out[1].shape())) {
      std::vector<Real> weights;
      for (int64_t part = 0; part < in[0].shape(0); ++part)
        weights.push_back(in[1].get<Real>(Index{part} + row));
      out[1].set(row, to_weights(weights));
      for (int64_t i = 0; i < in[0].shape(3); ++i) {
        Real y = 0;
        for (int64_t part = 0; part < in[0].shape(0); ++part)
          y += weights[part] * in[0].get<Real>({part, row[0], row[1], i});
        out[0].set(row + Index{i}, y);
      }
    }
  });
};

NAIVE_KERNEL(write_cache, .in_place = true)(Tensors in, Tensors out) {
  for (const Index& i : indices(in[0].shape())) out[0].copy(i, in[0].bytes[i]);
  const int64_t page_size = in[0].shape(1);
  for (const Index& i : indices(in[1].shape())) {
    const auto slot = in[2].get<int64_t>({i[0]});
    if (slot >= 0) out[0].copy({slot / page_size, slot % page_size, i[1], i[2]}, in[1].bytes[i]);
  }
};
