#pragma once

#include <algorithm>
#include <numeric>

#include "core/bulk.h"
#include "oracles/evaluation/plan.h"
#include "oracles/integers/integer_ranges.h"
#include "oracles/integers/integer_steps.h"

namespace opfuzz::oracle {

/// Exact results: integer arithmetic that wraps, and movement of the bits of any type.
class IntegerDomain {
 public:
  using Number = int64_t;
  using Lanes = Block<Number>;
  static constexpr size_t kLanes = 1;
  static constexpr int64_t kBlock = 512;
  static constexpr int64_t kChunkSpan = 8 * kBlock;
  static constexpr bool kSplitsRows = false;

  IntegerDomain(const FlatFormula& formula, const Arithmetic& arithmetic, Workspace& /*workspace*/)
      : formula_(formula), output_(arithmetic.output) {}

  static bool passes_on(int /*id*/) { return false; }
  static bool is_point(int /*id*/, const Role& /*role*/, bool /*operands_are*/) { return true; }

  static void load(const FlatNode& node, const Role& /*role*/, const std::byte* from, int64_t count,
                   const Lanes& to) {
    if (!is_float(node.dtype)) return decode_all(node.dtype, from, count, to.lanes[0]);
    visit_word(node.dtype, [&](auto word) {
      std::copy_n(reinterpret_cast<const decltype(word)*>(from), count, to.lanes[0]);
    });
  }

  void fill_fixed(const FlatNode& node, const Role& /*role*/, int64_t count,
                  const Lanes& to) const {
    const uint64_t bits = encode(node.is_integer() ? DType::i64 : output_, node.recorded->number);
    std::fill_n(to.lanes[0], count, static_cast<Number>(bits));
  }

  static void copy(const Lanes& from, int64_t count, const Lanes& to) {
    if (from.lanes[0] != to.lanes[0]) std::copy_n(from.lanes[0], count, to.lanes[0]);
  }

  void apply(int id, const Role& /*role*/, const std::array<Lanes, 3>& operands, int64_t count,
             const Lanes& to) const {
    const Number* a = operands[0].lanes[0];
    const Number* b = operands[1].lanes[0];
    const Number* c = operands[2].lanes[0];
    integers::with_rule(formula_.nodes[id], [=, result = to.lanes[0]](const auto& rule) {
      for (int64_t i = 0; i < count; ++i)
        result[i] = rule([=] { return a[i]; }, [=] { return b[i]; }, [=] { return c[i]; });
    });
  }

  template <class Source>
  void reduce(int id, const Role& /*role*/, Source& source, int64_t start, int64_t count,
              const Lanes& to) const {
    const FlatNode& node = formula_.nodes[id];
    const int64_t length = node.length;
    Number* result = to.lanes[0];
    const auto rows = [&](size_t slot, int64_t first, int64_t row_count) {
      return source.kept(node.operands[slot], first * length, row_count * length).lanes[0];
    };
    switch (node.step) {
      case Step::sum: return fold_rows(node, source, start, count, result, 0, integers::plus);
      case Step::row_max:
        return fold_rows(node, source, start, count, result, INT64_MIN,
                         [](Number a, Number b) { return std::max(a, b); });
      case Step::row_min:
        return fold_rows(node, source, start, count, result, INT64_MAX,
                         [](Number a, Number b) { return std::min(a, b); });
      case Step::argmax: {
        const Number* row = rows(0, start, count);
        for (int64_t i = 0; i < count; ++i, row += length)
          result[i] = std::max_element(row, row + length) - row;
        return;
      }
      case Step::cumsum: {
        const Number* terms = rows(0, start / length, count / length);
        for (int64_t row = 0; row < count; row += length)
          std::partial_sum(terms + row, terms + row + length, result + row, integers::plus);
        return;
      }
      case Step::contract:
        for (int64_t i = 0; i < count; i += node.columns) {
          const int64_t row = (start + i) / node.columns;
          const Number* addends =
              node.operands[2] < 0
                  ? nullptr
                  : source.kept(node.operands[2], start + i, node.columns).lanes[0];
          const Number* b = rows(1, row / node.rows * node.columns, node.columns);
          const Number* a = source.streamed(node.operands[0], row * length, length).lanes[0];
          for (int64_t column = 0; column < node.columns; ++column, b += length) {
            const Number addend = addends == nullptr ? 0 : addends[column];
            result[i + column] =
                std::inner_product(a, a + length, b, addend, integers::plus, integers::times);
          }
        }
        return;
      case Step::mean:  // It gives a real.
      case OPFUZZ_SOURCE_STEPS:
      case OPFUZZ_MOVEMENT_STEPS:
      case OPFUZZ_ELEMENTWISE_STEPS: misplaced_step();
    }
  }

 private:
  template <class Source, class Combine>
  void fold_rows(const FlatNode& node, Source& source, int64_t start, int64_t count, Number* result,
                 Number identity, const Combine& combine) const {
    const bool has_no_extreme = node.length == 0 && is_extreme(node.step);
    std::fill_n(result, count, has_no_extreme ? extreme_of_none(formula_, node.step) : identity);
    // A chunk is either several short rows in one block, or one row of several blocks.
    for (int64_t done = 0; done < node.length; done += kBlock) {
      const int64_t length = std::min(kBlock, node.length - done);
      const Number* row =
          source.read(node.operands[0], start * node.length + done, count * length).lanes[0];
      for (int64_t i = 0; i < count; ++i, row += length)
        result[i] = std::accumulate(row, row + length, result[i], combine);
    }
  }

  const FlatFormula& formula_;
  DType output_;
};

}  // namespace opfuzz::oracle
