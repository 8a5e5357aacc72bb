#include "reports/export/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "properties/search/search.h"

namespace opfuzz {
namespace {

/// Numbers a type's values in order, with -0 at -1.
class Ladder {
 public:
  explicit Ladder(DType dtype) : dtype_(dtype), sign_(uint64_t{1} << (8 * size_of(dtype) - 1)) {
    const Format& format = format_of(dtype);
    top = static_cast<int64_t>(
        encode(dtype, format.has_infinity || !is_float(dtype) ? HUGE_VAL : format.max));
    bottom = lowest_of(dtype) < 0 ? -top - 1 : 0;
  }

  uint64_t bits(int64_t rung) const {
    if (is_float(dtype_) && rung == -1 && !has_negative_zero(dtype_)) return 0;
    if (is_float(dtype_) && rung < 0)
      return (uint64_t{1} << (info(dtype_).bits - 1)) | static_cast<uint64_t>(~rung);
    return static_cast<uint64_t>(rung) & (2 * sign_ - 1);
  }
  long double value(int64_t rung) const { return decode(dtype_, bits(rung)); }

  /// The rung nearest to `from` that has reached the bound, or else `to`.
  int64_t first_past(long double bound, int64_t from, int64_t to) const {
    const int64_t step = from < to ? 1 : -1;
    while (from != to) {
      const int64_t middle = std::midpoint(from, to);
      if (step > 0 ? value(middle) >= bound : value(middle) <= bound) {
        to = middle;
      } else {
        from = middle + step;
      }
    }
    return to;
  }

  int64_t top;
  int64_t bottom;

 private:
  DType dtype_;
  uint64_t sign_;
};

}  // namespace

AcceptedBits accepted_bits(const Acceptance& acceptance, DType dtype) {
  const Ladder ladder(dtype);
  int64_t low = ladder.first_past(acceptance.low, ladder.bottom, ladder.top);
  int64_t high = ladder.first_past(acceptance.high, ladder.top, ladder.bottom);
  const auto passes = [&](int64_t rung) { return acceptance.admits(ladder.value(rung)); };
  // One of the zeros may be excluded.
  if (low < high && !passes(low)) ++low;
  if (low < high && !passes(high)) --high;
  if (low > high || !passes(low)) return {};
  return {true, ladder.bits(low), ladder.bits(high)};
}

std::vector<ExportedCase> cases_for(const std::vector<Target>& targets, const Case& c,
                                    const std::string& name) {
  std::vector<ExportedCase> cases;
  for (const Target& target : targets) {
    if (target.takes(c)) cases.push_back({&target, c, name});
  }
  return cases;
}

std::optional<std::string> why_not_exportable(const ExportedCase& exported) {
  constexpr int64_t kMostBytes = int64_t{64} << 20;
  const Target& target = *exported.target;
  if (exported.c.judges_accuracy)
    return "it is judged by its RMS error, and not by intervals alone";
  for (const Call& call : exported.c.calls) {
    if (Oracle(*target.op, call, target.numerics).is_checked())
      return target.op->name + " is judged by properties, and has no intervals";
    if (std::ranges::any_of(call.outputs, is_packed, &Operand::dtype))
      return "an output has a 4-bit type";
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      const Operand& operand = call.at(slot);
      if (span_of(operand.shape, operand.strides).size() * size_of(operand.dtype) > kMostBytes)
        return "an operand spans more than 64 MiB";
    }
  }
  return std::nullopt;
}

std::vector<ExportedCase> generate_suite(const std::vector<Target>& targets, uint64_t seed,
                                         int64_t count, std::vector<std::string>& notes) {
  constexpr int64_t kLargestOperand = 256;
  constexpr int64_t kTriesForEach = 20;
  std::vector<ExportedCase> cases;
  for (const Target& target : targets) {
    CaseSource source(target, {.seed = seed, .elements = {0, kLargestOperand}});
    std::string obstacle;
    int64_t kept = 0;
    for (int64_t index = 0; kept < count && index < kTriesForEach * (kept + 1); ++index) {
      ExportedCase exported{&target, source.at(index), fmt::format("case_{}", index)};
      if (const std::optional<std::string> reason = why_not_exportable(exported)) {
        obstacle = *reason;
      } else {
        cases.push_back(std::move(exported));
        ++kept;
      }
    }
    if (kept < count)
      notes.push_back(fmt::format("{} {} has only {}: {}", target.kernel, target.type_label(),
                                  counted(kept, "case"), obstacle));
  }
  return cases;
}

std::string source_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain =
        code >= ' ' && code <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", code);
  }
  return literal + "\"";
}

std::string source_name(std::string_view text) {
  std::string name(text);
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '_';
  }
  return name;
}

}  // namespace opfuzz
