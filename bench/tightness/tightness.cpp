// Prints, as a Markdown table, the median width in ULP of what each profile accepts.

#include <fmt/format.h>
#include <opfuzz/oracles/oracle.h>

#include <algorithm>
#include <cmath>

#include "generators/case.h"
#include "model/manifest.h"

namespace opfuzz {
namespace {

constexpr int64_t kCases = 200;
constexpr int64_t kElementsPerCase = 8;

double ulp_of(long double value, const Format& format) {
  return std::max(std::ldexp(2 * format.unit_roundoff(), std::ilogb(value)), format.step);
}

/// On ordinary values, since exact sums would flatter the intervals and overflow would hide them.
std::vector<Call> ordinary_calls(const Target& target) {
  CaseGenerator generator(target, {.min = 256, .max = 4096});
  std::vector<Call> calls;
  for (int64_t index = 0; index < kCases; ++index) {
    Case c = generator.generate(0, index);
    Choices choices(index);
    generator.redraw_values(choices, c, ValueClass::moderate);
    calls.push_back(std::move(c.calls[0]));
  }
  return calls;
}

double median_width(Target target, const std::vector<Call>& calls, const Profile& profile) {
  target.set_numerics(profile.look_up(query_for(target)));
  std::vector<double> widths;
  for (const Call& call : calls) {
    Oracle oracle(*target.op, call, target.numerics);
    const int64_t size = call.outputs[0].size();
    for (int64_t i = 0; i < kElementsPerCase && size > 0; ++i) {
      const Acceptance accepted = oracle.acceptance(0, i * size / kElementsPerCase);
      if (!std::isnormal(static_cast<double>(accepted.reference))) continue;
      widths.push_back(static_cast<double>(accepted.high - accepted.low) /
                       ulp_of(accepted.reference, format_of(target.dtype)));
    }
  }
  if (widths.empty()) return NAN;
  const auto middle = widths.begin() + std::ssize(widths) / 2;
  std::ranges::nth_element(widths, middle);
  return *middle;
}

std::string figure(double width) {
  return fmt::format("{:.{}f}", width, width > 0 && width < 10 ? 1 : 0);
}

void print_table(const std::vector<std::string>& names) {
  const std::array profiles{Profile::load("ieee"), Profile::load("pytorch"),
                            Profile::load("executorch")};
  fmt::print("Each cell is ieee / PyTorch / ExecuTorch.\n\n");
  fmt::print("| Operator | f32 | f16 | bf16 |\n|---|---|---|---|\n");
  for (const std::string& name : names) {
    const Operator& op = find_operator(name);
    if (!op.result_types.empty() || !op.types.contains(DType::f16)) continue;
    if (Target(name, DType::f16).output_dtype(0) != DType::f16) continue;
    fmt::print("| `{}` |", name);
    for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
      const Target target(name, dtype);
      const std::vector<Call> calls = ordinary_calls(target);
      std::vector<std::string> cells;
      cells.reserve(profiles.size());
      for (const Profile& profile : profiles)
        cells.push_back(figure(median_width(target, calls, profile)));
      fmt::print(" {} |", fmt::join(cells, " / "));
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace opfuzz

int main(int count, char** arguments) try {
  opfuzz::print_table(count > 1 ? std::vector<std::string>(arguments + 1, arguments + count)
                                : opfuzz::operator_names());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tightness: %s\nUsage: tightness [OPERATOR...]\n", error.what());
  return 2;
}
