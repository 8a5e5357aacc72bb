#include "generators/row_values.h"

#include <algorithm>
#include <cmath>

#include "generators/schedule.h"
#include "model/row_tracing.h"

namespace opfuzz {
namespace {

constexpr int64_t kFewTerms = 16;
/// One missing term among this many equal ones is still more than f16 loses in adding them.
constexpr int64_t kMostWeights = 40;

/// Where kernels go wrong most: at the ends of a row, and at the seams between its chunks.
int64_t draw_live_place(Choices& choices, int64_t extent) {
  switch (choices.weighted({25, 12, 18, 25, 20})) {
    case 0: return extent - 1;
    case 1: return 0;
    case 2: return extent - choices.log_between(1, extent);
    case 3: {
      const int64_t chunk = choices.percent(60) ? int64_t{1} << choices.between(4, 12)
                                                : (extent + 7) / choices.pick({2, 4, 8});
      const int64_t seam = chunk * choices.log_between(1, extent / std::max<int64_t>(chunk, 1) + 1);
      return (seam + extent - choices.below(2)) % extent;
    }
    default: return choices.below(extent);
  }
}

/// Calls `visit` with the first position of each line of a tensor, if whole lines make it up.
template <class Visitor>
void for_each_line(int64_t size, Line line, const Visitor& visit) {
  const int64_t span = line.stride * line.extent;
  if (span == 0 || size % span != 0) return;
  for (int64_t outer = 0; outer < size; outer += span) {
    for (int64_t inner = 0; inner < line.stride; ++inner) visit(outer + inner);
  }
}

class RowFiller {
 public:
  RowFiller(Choices& choices, const Target& target, const ValueUse& use, bool is_exact)
      : choices_(choices),
        target_(target),
        use_(use),
        is_exact_(is_exact),
        is_narrow_(std::min(use.compute.max, use.accumulate.max) < kNarrowRange) {}

  void fill(Call& call, const std::vector<InputFeed>& feeds) {
    // Two inputs that each left most terms out would together leave none.
    std::vector<size_t> gates;
    for (size_t i = 0; i < feeds.size(); ++i) {
      if (feeds[i].feed >= Feed::key && feeds[i].line.stride > 0) gates.push_back(i);
    }
    const size_t gate = gates.empty() ? SIZE_MAX : choices_.pick_from(gates);
    is_exact_ |= std::ranges::any_of(feeds, &InputFeed::is_centred);
    live_ = draw_live_count(!gates.empty());
    // Every key that counts can then have a value, which finds a missing one the soonest.
    if (has_exact_terms(true) && is_narrow_ &&
        std::ranges::count(feeds, Feed::weighted, &InputFeed::feed) > 0 && choices_.percent(50))
      live_ = std::min(use_.length, choices_.between(kMostWeights / 2, kMostWeights));
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      Operand& input = call.inputs[i];
      input.values.reset(input.dtype, input.size());
      if (input.size() == 0) continue;
      ValueWriter writer(input.values, target_.input_limit(i).values);
      fill_input(input.values, writer, feeds[i], i == gate);
    }
  }

 private:
  double length() const { return static_cast<double>(use_.length); }

  /// Only an exp that is exact at zero gives equal terms that are whole numbers.
  bool has_exact_terms(bool has_scores) const {
    return is_exact_ && !(has_scores && target_.numerics.functions.contains("exp"));
  }

  int64_t draw_live_count(bool has_scores) {
    const bool can_be_exact = has_exact_terms(has_scores);
    int64_t most = is_narrow_ && has_scores ? kFewTerms / 2 : kFewTerms;
    if (can_be_exact) most = int64_t{1} << std::min(use_.accumulate.precision - 1, 40);
    most = std::clamp<int64_t>(use_.length, 1, most);
    // A narrow result shows one missing term only among a few hundred.
    return can_be_exact && choices_.percent(35) ? most : choices_.log_between(1, most);
  }

  void fill_input(Elements& values, ValueWriter& writer, const InputFeed& input, bool is_gate) {
    switch (input.feed) {
      case Feed::none:
        return writer.fill(choices_,
                           draw_distribution(choices_, ValueClass::moderate, use_, writer, {}));
      case Feed::factor: return writer.fill(choices_, is_exact_ ? whole_numbers(1) : sizes_near(1));
      case Feed::term: return fill_terms(values, writer, input);
      case Feed::weighted:
        writer.fill(choices_, sizes_near(choices_.pick({1.0, 16.0})));
        if (live_ > kMostWeights)
          leave_out(values, writer, input.line, choices_.log_between(1, kMostWeights), 0);
        return;
      case Feed::query: return writer.fill(choices_, {.low = 0.5, .high = 1});
      case Feed::key: {
        writer.fill(choices_, scores());
        // Each such score is low enough to count for nothing, and does not overflow.
        const double lowest =
            (is_narrow_ ? -0x1p15 : -0x1p20) / static_cast<double>(input.line.stride);
        if (is_gate) leave_out(values, writer, input.line, live_, lowest, true);
        return;
      }
      case Feed::score: {
        writer.fill(choices_, scores());
        const bool is_finite = target_.numerics.infinity_unspecified || choices_.percent(50);
        if (is_gate) leave_out(values, writer, input.line, live_, is_finite ? -1e4 : -HUGE_VAL);
        return;
      }
      case Feed::mask:
        writer.fill(choices_, {.low = 1, .high = 1});
        if (is_gate) leave_out(values, writer, input.line, live_, 0);
    }
  }

  /// Close scores keep every weight in view, and far ones show a wrong rescaling between chunks.
  Distribution scores() {
    if (is_exact_) return {.high = 0};
    const double radius = choices_.pick({1.0, 4.0});
    return {.low = -radius, .high = radius};
  }

  Distribution whole_numbers(int64_t largest, double scale = 1) {
    return {.low = 1,
            .high = static_cast<double>(largest + 1),
            .whole = true,
            .scale = scale,
            .negated = choices_.pick({0.5, 0.5, 0.0})};
  }
  Distribution sizes_near(double size) {
    return {.low = size / 2, .high = size, .negated = choices_.pick({0.5, 0.5, 0.0})};
  }

  void fill_terms(Elements& values, ValueWriter& writer, const InputFeed& input) {
    const auto live = static_cast<double>(live_);
    // The terms may be squared, and their sum must still be exact.
    const double room = std::sqrt(
        std::ldexp(1.0, std::min(use_.accumulate.precision, use_.compute.precision) - 1) / live);
    const int64_t largest =
        is_exact_ ? choices_.log_between(1, static_cast<int64_t>(std::clamp(room, 1.0, 8.0))) : 1;
    // A mean of mostly zeros is small, and in a narrow type would be subnormal.
    const double most = is_narrow_ ? std::sqrt(0x1p13 / live) / static_cast<double>(largest) : 1;
    const double scale = std::ldexp(1.0, std::ilogb(std::min(most, std::sqrt(length() / live))));
    writer.fill(choices_, is_exact_ ? whole_numbers(largest, scale) : sizes_near(scale));
    leave_out(values, writer, input.line, live_, 0);
    // Only where the mean is zero are the differences from it exact too.
    if (input.is_centred && choices_.percent(use_.is_loose() ? 97 : 70))
      pair_up(values, writer, input.line);
  }

  /// Gives the second half of each line the first half's values, negated.
  static void pair_up(Elements& values, ValueWriter& writer, Line line) {
    if (!is_float(values.dtype())) return;
    const uint64_t sign = uint64_t{1} << (info(values.dtype()).bits - 1);
    const int64_t half = line.extent / 2;
    for_each_line(values.size(), line, [&](int64_t first) {
      const auto at = [&](int64_t i) { return first + i * line.stride; };
      for (int64_t i = 0; i < half; ++i) {
        const int64_t mirror = at(line.extent - 1 - i);
        const uint64_t bits = values.bits(at(i)) != 0 ? values.bits(at(i)) : values.bits(mirror);
        values.set_bits(at(i), bits);
        values.set_bits(mirror, bits == 0 ? 0 : bits ^ sign);
      }
      if (line.extent % 2 == 1) values.set_bits(at(half), 0);
    });
    writer.enforce_limit();
  }

  /// Gives all but about `live` of each sum's terms the value `dead`. With `is_shared`, the
  /// elements between two of a line's belong to one term, as a key's do.
  void leave_out(Elements& values, ValueWriter& writer, Line line, int64_t live, double dead,
                 bool is_shared = false) {
    if (live >= use_.length) return;
    const int64_t group = is_shared ? line.stride : 1;
    if (is_shared) line.stride = 1;
    Elements is_live(DType::boolean, (values.size() + group - 1) / group);
    const int64_t placed = std::min<int64_t>(live, choices_.between(1, 4));
    ValueWriter(is_live, std::nullopt)
        .fill(choices_,
              {.low = 1, .high = 1, .zeroed = 1 - static_cast<double>(live - placed) / length()});
    Choices bulk(choices_.bits(4));
    for_each_line(is_live.size(), line, [&](int64_t first) {
      // Several lines may make up one sum.
      for (int64_t i = 0; i < placed; ++i) {
        if (bulk.below(use_.length) < line.extent)
          is_live.set_bits(first + draw_live_place(bulk, line.extent) * line.stride, 1);
      }
    });
    const uint64_t first = values.bits(0);
    writer.put(0, dead);
    const uint64_t dead_bits = values.bits(0);
    values.set_bits(0, first);
    visit_word(values.dtype(), [&](auto word) {
      using Word = decltype(word);
      auto* words = reinterpret_cast<Word*>(values.data());
      const auto* marks = reinterpret_cast<const uint8_t*>(is_live.data());
      for (int64_t i = 0, size = values.size(); i < size; ++i) {
        if (marks[group == 1 ? i : i / group] == 0) words[i] = static_cast<Word>(dead_bits);
      }
    });
  }

  Choices& choices_;
  const Target& target_;
  const ValueUse& use_;
  bool is_exact_;
  bool is_narrow_;
  int64_t live_ = 0;  ///< About how many of each sum's terms count.
};

}  // namespace

std::optional<ValueClass> draw_row_class(Choices& choices, const ValueUse& use) {
  const bool is_long = use.length >= kLongRow;
  // Plain sums and products have exact values among their ordinary ones.
  const int share = use.can_be_exact ? (is_long ? 30 : 4) : (is_long ? 65 : 8);
  if (!choices.percent(use.is_loose() ? 97 : share)) return std::nullopt;
  return choices.percent(use.can_be_exact ? 30 : 60) ? ValueClass::exact_rows
                                                     : ValueClass::few_terms;
}

void draw_row_values(Choices& choices, const Target& target, const Formula& formula,
                     const ValueUse& use, ValueClass row_class, Call& call) {
  RowFiller(choices, target, use, row_class == ValueClass::exact_rows)
      .fill(call, trace_sums(formula, use.length));
}

}  // namespace opfuzz
