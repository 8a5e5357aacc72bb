#pragma once

#include <opfuzz/core/bulk.h>
#include <opfuzz/oracles/plan.h>

#include <algorithm>
#include <numeric>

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

  IntegerDomain(const Formula& formula, const Arithmetic& arithmetic, Workspace& /*workspace*/)
      : formula_(formula), output_(arithmetic.output) {}

  static bool passes_on(int /*id*/) { return false; }
  static bool is_point(int /*id*/, const Role& /*role*/, bool /*operands_are*/) { return true; }

  static void load(const Node& node, const Role& /*role*/, const std::byte* from, int64_t count,
                   const Lanes& to) {
    if (!is_float(node.dtype)) return decode_all(node.dtype, from, count, to.lanes[0]);
    visit_word(node.dtype, [&](auto word) {
      std::copy_n(reinterpret_cast<const decltype(word)*>(from), count, to.lanes[0]);
    });
  }

  void fill_fixed(const Node& node, const Role& /*role*/, int64_t count, const Lanes& to) const {
    const uint64_t bits = encode(is_float(output_) ? output_ : DType::i64, node.number);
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
    const auto each = [count, result = to.lanes[0]](const auto& step) {
      for (int64_t i = 0; i < count; ++i) result[i] = static_cast<Number>(step(i));
    };
    switch (formula_.nodes[id].step) {
      case Step::negate: return each([&](int64_t i) { return -wrap(a[i]); });
      case Step::abs: return each([&](int64_t i) { return a[i] < 0 ? -wrap(a[i]) : wrap(a[i]); });
      case Step::add: return each([&](int64_t i) { return wrap(a[i]) + wrap(b[i]); });
      case Step::subtract: return each([&](int64_t i) { return wrap(a[i]) - wrap(b[i]); });
      case Step::multiply: return each([&](int64_t i) { return wrap(a[i]) * wrap(b[i]); });
      case Step::square: return each([&](int64_t i) { return wrap(a[i]) * wrap(a[i]); });
      case Step::quotient: return each([&](int64_t i) { return quotient(a[i], b[i]); });
      case Step::pow: return each([&](int64_t i) { return power(wrap(a[i]), wrap(b[i])); });
      case Step::minimum: return each([&](int64_t i) { return std::min(a[i], b[i]); });
      case Step::maximum: return each([&](int64_t i) { return std::max(a[i], b[i]); });
      case Step::less: return each([&](int64_t i) { return a[i] < b[i]; });
      case Step::select: return each([&](int64_t i) { return a[i] != 0 ? b[i] : c[i]; });
      case Step::function:
      case Step::reciprocal: throw opfuzz::Error("a formula applies a real function to integers");
      default: return copy(operands[0], count, to);
    }
  }

  template <class Source>
  void reduce(int id, const Role& /*role*/, Source& source, int64_t start, int64_t count,
              const Lanes& to) const {
    const Node& node = formula_.nodes[id];
    const int64_t length = node.length;
    Number* result = to.lanes[0];
    const auto rows = [&](size_t slot, int64_t first, int64_t row_count) {
      return source.kept(node.operands[slot], first * length, row_count * length).lanes[0];
    };
    if (node.step == Step::cumsum) {
      const Number* terms = rows(0, start / length, count / length);
      for (int64_t row = 0; row < count; row += length) {
        std::partial_sum(terms + row, terms + row + length, result + row, plus);
      }
    } else if (node.step == Step::contract) {
      for (int64_t i = 0; i < count; i += node.columns) {
        const int64_t row = (start + i) / node.columns;
        const Number* addends =
            node.operands[2] < 0 ? nullptr
                                 : source.kept(node.operands[2], start + i, node.columns).lanes[0];
        const Number* b = rows(1, row / node.rows * node.columns, node.columns);
        const Number* a = source.streamed(node.operands[0], row * length, length).lanes[0];
        for (int64_t column = 0; column < node.columns; ++column, b += length) {
          const Number addend = addends == nullptr ? 0 : addends[column];
          result[i + column] = std::inner_product(a, a + length, b, addend, plus, times);
        }
      }
    } else if (node.step == Step::argmax) {
      const Number* row = rows(0, start, count);
      for (int64_t i = 0; i < count; ++i, row += length) {
        result[i] = std::max_element(row, row + length) - row;
      }
    } else {
      fold_rows(node, source, start, count, result);
    }
  }

 private:
  static uint64_t wrap(Number value) { return static_cast<uint64_t>(value); }
  static constexpr auto plus = [](Number a, Number b) {
    return static_cast<Number>(wrap(a) + wrap(b));
  };
  static constexpr auto times = [](Number a, Number b) {
    return static_cast<Number>(wrap(a) * wrap(b));
  };

  static Number quotient(Number a, Number b) { return b == 0 || b == -1 ? times(a, b) : a / b; }

  static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1U) != 0 ? base : 1;
    return result;
  }

  template <class Source>
  void fold_rows(const Node& node, Source& source, int64_t start, int64_t count,
                 Number* result) const {
    if (node.step == Step::mean) throw opfuzz::Error("a formula takes the mean of integers");
    const auto lowest = static_cast<Number>(lowest_of(output_));
    const auto highest = static_cast<Number>(encode(output_, format_of(output_).max * 2));
    const Number identity = node.step == Step::row_max ? lowest : highest;
    std::fill_n(result, count, node.step == Step::sum ? 0 : identity);
    // A chunk is either several short rows in one block, or one row of several blocks.
    for (int64_t done = 0; done < node.length; done += kBlock) {
      const int64_t length = std::min(kBlock, node.length - done);
      const Number* row =
          source.read(node.operands[0], start * node.length + done, count * length).lanes[0];
      for (int64_t i = 0; i < count; ++i, row += length) {
        if (node.step == Step::sum) result[i] = std::accumulate(row, row + length, result[i], plus);
        if (node.step == Step::row_max)
          result[i] = std::max(result[i], std::ranges::max(std::span(row, length)));
        if (node.step == Step::row_min)
          result[i] = std::min(result[i], std::ranges::min(std::span(row, length)));
      }
    }
  }

  const Formula& formula_;
  DType output_;
};

}  // namespace opfuzz::oracle
