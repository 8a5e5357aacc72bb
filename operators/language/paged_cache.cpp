#include <algorithm>
#include <numeric>

#include "operators/language/banded_attention.h"

namespace opfuzz {
namespace {

/// Gives each sequence pages of its own while they last, or those of a common prefix. Returns
/// which of the caches' slots are in use.
std::vector<bool> deal_pages(Choices& choices, Operand& table, const Operand& lengths,
                             int64_t page_count, int64_t page_size) {
  Choices bulk(choices.bits(4));
  Integers pages(page_count);
  std::iota(pages.begin(), pages.end(), 0);
  if (choices.percent(90)) bulk.shuffle(pages);
  const int64_t blocks = table.shape[1];
  const int64_t shared_blocks = choices.percent(20) ? choices.between(0, blocks) : 0;
  const bool pads_with_zero = choices.percent(30);
  std::vector<bool> is_used(page_count * page_size);
  for (int64_t i = 0, dealt = 0; i < table.size(); ++i) {
    const int64_t block = i % blocks;
    const int64_t filled = std::min(
        static_cast<int64_t>(lengths.values.value(i / blocks)) - block * page_size, page_size);
    int64_t page = pads_with_zero ? 0 : pages.back();
    if (filled > 0 && i >= blocks && block < shared_blocks) {
      page = static_cast<int64_t>(table.values.bits(block));
    } else if (filled > 0) {
      page = pages[dealt++ % page_count];
    }
    table.values.set_bits(i, page);
    for (int64_t slot = 0; slot < filled; ++slot) is_used[page * page_size + slot] = true;
  }
  return is_used;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(paged_attention,
                "q[batch, queries, kv_heads*repeats, depth], "
                "k_cache[pages, page_size, kv_heads, depth], "
                "v_cache[pages, page_size, kv_heads, width], block_table[batch, blocks]: i32, "
                "key_lengths[batch]: i32, slopes[kv_heads*repeats]?: f32 "
                "-> y[batch, queries, kv_heads*repeats, width]",
                (Real, scale, score_scale()), (Text, causal, text({"none", "bottom_right"})),
                (Ints, window, window_reach()), (Real, softcap, soft_cap())) {
  op.summary = "flash_attention on the first key_lengths slots of the pages that block_table lists";
  limit_heads(op);
  op.dimension("pages").min = op.dimension("page_size").min = 1;
  op.hint("slopes") = {0, 0.5};
  op.formula([](const Value& q, const Value& k_cache, const Value& v_cache,
                const Value& block_table, const Value& key_lengths, const Value& slopes,
                const auto& attrs) {
    const int64_t batch = q.shape(0);
    const int64_t keys = block_table.shape(1) * k_cache.shape(1);
    const Integers pages = integers_of(block_table, 0);
    const Band band{Integers(batch, q.shape(1)), lengths_of(key_lengths, batch, keys), attrs.causal,
                    attrs.window};
    // The page that pads the table is left out, or its gradient would be a long sum of zeros.
    const auto used_page = [&](int64_t i) {
      const int64_t blocks = block_table.shape(1);
      return i % blocks * k_cache.shape(1) < band.keys[i / blocks] ? pages[i] : -1;
    };
    const auto gathered = [&](const Value& cache) {
      const Value listed = take(cache, 0, std::ssize(pages), used_page, 0);
      return swap_heads(reshape(listed, {batch, keys, cache.shape(2), cache.shape(3)}));
    };
    for (const int64_t page : pages)
      require(page >= 0 && page < k_cache.shape(0), "a page is out of range");
    return swap_heads(banded_attention(swap_heads(q), gathered(k_cache), gathered(v_cache), slopes,
                                       band, attrs.scale, attrs.softcap)
                          .y);
  });
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    const int64_t batch = std::max<int64_t>(binding.extent_of("batch"), 1);
    int64_t& blocks = binding.extent_of("blocks");
    int64_t& pages = binding.extent_of("pages");
    // Mostly there are pages to spare. Otherwise several sequences share each.
    if (choices.percent(65)) pages = batch * blocks + choices.between(1, 3);
    blocks = std::min(blocks, 4 * pages / batch + 1);
    if (choices.percent(40)) binding.extent_of("queries") = 1;
    limit_scores(binding, batch * blocks * binding.extent_of("page_size"));
  };
  op.adjust_values = [](Choices& choices, Call& call) {
    Operand& table = call.inputs[3];
    Operand& lengths = call.inputs[4];
    separate_elements(table);
    separate_elements(lengths);
    const int64_t page_size = call.inputs[1].shape[1];
    const int64_t most = table.shape[1] * page_size;
    for (int64_t i = 0; i < lengths.size(); ++i) {
      int64_t length = draw_length(choices, most);
      // A last page that is full, or holds one key.
      if (choices.percent(25)) length = (length + page_size - 1) / page_size * page_size;
      if (length > 0 && choices.percent(15)) length -= (length - 1) % page_size;
      lengths.values.set_bits(i, length);
    }
    const std::vector<bool> is_used =
        deal_pages(choices, table, lengths, call.inputs[1].shape[0], page_size);
    for (Operand* cache : {&call.inputs[1], &call.inputs[2]}) {
      poison_unused(*cache, cache->shape[2] * cache->shape[3],
                    [&](int64_t slot) { return !is_used[slot]; });
    }
  };
}

OPFUZZ_OPERATOR(write_cache,
                "cache[pages, page_size, heads, width], x[tokens, heads, width], "
                "slots[tokens]: i64 -> y[pages, page_size, heads, width]") {
  op.summary = "The cache with each token in its slot; slots differ, and a negative one is skipped";
  op.types = kFloats | kFloat8s | DTypeSet{DType::i8, DType::u8};
  op.formula([](const Value& cache, const Value& x, const Value& slots) {
    const int64_t count = cache.shape(0) * cache.shape(1);
    const Integers places = integers_of(slots, -1);
    const Value old = reshape(cache, {count, cache.shape(2), cache.shape(3)});
    Integers writers(count, -1);
    for (int64_t token = 0; token < std::ssize(places); ++token) {
      if (places[token] < 0) continue;
      require(places[token] < count && writers[places[token]] < 0,
              "slots must be in range, and differ");
      writers[places[token]] = token;
    }
    return reshape(
        take(x, 0, count, [&](int64_t slot) { return writers[slot]; }, old), cache.shape());
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Operand& slots = call.inputs[2];
    separate_elements(slots);
    Choices bulk(choices.bits(4));
    Integers free(call.inputs[0].shape[0] * call.inputs[0].shape[1]);
    std::iota(free.rbegin(), free.rend(), 0);
    // A prefill writes neighbouring slots, and a decoding step scattered ones.
    if (choices.percent(70)) {
      bulk.shuffle(free);
    } else {
      std::ranges::rotate(free, free.begin() + choices.below(std::ssize(free)));
    }
    const int padding_share = choices.pick({0, 10, 40});
    for (int64_t token = 0; token < slots.size(); ++token) {
      // Where the slots are too few, the tokens that get none lie anywhere.
      const bool is_padding =
          bulk.percent(padding_share) || bulk.below(slots.size() - token) >= std::ssize(free);
      slots.values.set_bits(token, is_padding ? -1 : free.back());
      if (!is_padding) free.pop_back();
    }
  };
}
