#include <fmt/format.h>
#include <opfuzz/properties/mismatch.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

constexpr size_t kListed = 3;
constexpr size_t kListedInputs = 4;

double error_in_ulp(long double actual, long double reference, DType dtype) {
  if (actual == reference) return 0;
  if (!std::isfinite(actual - reference)) return std::numeric_limits<double>::infinity();
  return static_cast<double>(std::fabs(actual - reference) / ulp_of(reference, dtype));
}

std::string inputs_text(const Signature& signature, const Call& call, std::vector<Source> sources) {
  std::ranges::stable_sort(sources, {}, &Source::input);
  std::vector<std::string> parts;
  for (size_t i = 0, listed = 0; i < sources.size(); ++i) {
    const auto [input, position] = sources[i];
    listed = i > 0 && sources[i - 1].input == input ? listed + 1 : 0;
    const Operand& operand = call.inputs[input];
    parts.push_back(listed == kListedInputs
                        ? "..."
                        : fmt::format("{}{} = {}", signature.input_name(input, call.inputs.size()),
                                      to_string(unravel(position, operand.shape)),
                                      element_text(operand.dtype, operand.values.bits(position))));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string number_text(long double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  if (rounded_to(dtype, value) == value) return element_text(dtype, encode(dtype, value));
  return fmt::format("{:.{}g}", value, format_of(dtype).precision * 3 / 10 + 4);
}

/// The interval may reach past the ends of the type, which has no infinity or NaN.
std::string integer_acceptance_text(const Acceptance& acceptance, DType dtype) {
  const long double lowest = lowest_of(dtype);
  const long double highest = std::ldexp(1.0L, format_of(dtype).precision) - 1;
  const auto stored = [&](long double end) {
    return number_text(std::clamp(end, lowest, highest), dtype);
  };
  if (acceptance.low == acceptance.high) return number_text(acceptance.low, dtype);
  return fmt::format("[{}, {}]", stored(std::ceil(acceptance.low)),
                     stored(std::floor(acceptance.high)));
}

std::string acceptance_text(const Acceptance& acceptance, DType dtype) {
  if (!is_float(dtype)) return integer_acceptance_text(acceptance, dtype);
  std::vector<std::string> parts;
  if (acceptance.low == acceptance.high) {
    parts.push_back(number_text(acceptance.low, dtype));
  } else if (!std::isnan(acceptance.low)) {
    parts.push_back(fmt::format("[{}, {}]", number_text(acceptance.low, dtype),
                                number_text(acceptance.high, dtype)));
  }
  if (acceptance.negative_infinity && acceptance.low != -HUGE_VAL) parts.emplace_back("-inf");
  if (acceptance.positive_infinity && acceptance.high != HUGE_VAL) parts.emplace_back("inf");
  if (acceptance.nan) parts.emplace_back("nan");
  return parts.empty() ? "nothing, since `equal_nan` is false"
                       : fmt::format("{}", fmt::join(parts, " or "));
}

std::string element_lines(const Mismatch& mismatch, const WrongElement& element,
                          std::string_view label) {
  const DType dtype = mismatch.dtype;
  const long double actual = decode(dtype, element.bits);
  std::string error = fmt::format("off by {:.4g}{}", element.ulp, is_float(dtype) ? " ULP" : "");
  if (std::isinf(element.ulp)) error = "not comparable in ULP";
  if (element.ulp == 0 && actual == 0) error = "the wrong sign of zero";
  std::string text = fmt::format("\n  {}{}{} = {} ({}), {}\n    reference {}, accepted {}", label,
                                 mismatch.output, to_string(element.index),
                                 element_text(dtype, element.bits), bits_text(dtype, element.bits),
                                 error, number_text(element.acceptance.reference, dtype),
                                 acceptance_text(element.acceptance, dtype));
  return element.inputs.empty() ? text : text + "\n    from " + element.inputs;
}

std::string violation_line(const Signature& signature, const Violation& violation) {
  const auto& [property, item, output, position, error, limit] = violation;
  const std::string place = signature.output_name(output) + (item.empty() ? "" : to_string(item));
  const bool has_ratio = limit > 0 && std::isfinite(error);
  return fmt::format("{}: {}: {:.3g}, against a limit of {:.3g}{}", place, property,
                     std::fabs(error), limit,
                     has_ratio ? fmt::format(" ({:.3g} times as much)", error / limit) : "");
}

/// The positions that are listed, in order, and those that hold a NaN.
std::vector<int64_t> with_nans(const std::vector<int64_t>& listed, const Elements& values) {
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values.value(i)) || std::ranges::binary_search(listed, i))
      positions.push_back(i);
  }
  return positions;
}

Mismatch broken_properties(const Operator& op, const Call& call, size_t output,
                           const InspectionResult& result) {
  constexpr size_t kListedProperties = 4;
  const Operand& operand = call.outputs[output];
  Mismatch mismatch{op.signature.output_name(output), operand.dtype, operand.shape,
                    result.failed_items};
  mismatch.bounded = result.bounded_share_of(operand.size());
  mismatch.properties = {fmt::format("Results that lack a property: {} / {}", result.failed_items,
                                     result.bounded.size())};
  for (size_t i = 0; i < std::min(result.violations.size(), kListedProperties); ++i)
    mismatch.properties.push_back(violation_line(op.signature, result.violations[i]));
  return mismatch;
}

}  // namespace

std::string Mismatch::headline() const {
  if (!properties.empty()) return properties[0];
  const double percent = 100.0 * static_cast<double>(count) /
                         static_cast<double>(std::max<int64_t>(shape.product(), 1));
  const std::string share =
      percent < 0.01 && count > 0 ? fmt::format("{:.1g}", percent) : fmt::format("{:.2f}", percent);
  return fmt::format("Mismatched elements: {}{} / {} ({}%){}{}",
                     is_count_cut_short ? "at least " : "", count, shape.product(), share,
                     pattern.empty() ? "" : ": ", pattern);
}

std::string Mismatch::text() const {
  if (!properties.empty()) return fmt::format("{}", fmt::join(properties, "\n  "));
  std::string lines = headline();
  for (const WrongElement& element : first) lines += element_lines(*this, element, "");
  return worst ? lines + element_lines(*this, *worst, "worst: ") : lines;
}

Mismatch find_mismatch(const Operator& op, const Call& call, const Numerics& numerics,
                       size_t output, const Elements& actual, MismatchRules rules) {
  Oracle oracle(op, call, numerics);
  if (oracle.is_checked()) {
    Mismatch alone = broken_properties(op, call, output, oracle.inspect(output, actual));
    if (call.outputs.size() > 1)
      alone.properties[0] += fmt::format(", judging {} without the other outputs", alone.output);
    return alone;
  }
  Judgement judgement = oracle.judge(output, actual, rules.most_counted);
  if (rules.rejects_nan) judgement.rejected = with_nans(judgement.rejected, actual);
  const std::vector<int64_t>& rejected = judgement.rejected;
  Mismatch mismatch{op.signature.output_name(output), actual.dtype(), call.outputs[output].shape,
                    std::ssize(rejected)};
  mismatch.bounded = judgement.bounded;
  mismatch.is_count_cut_short = rejected.size() == rules.most_counted;
  if (rejected.empty()) return mismatch;
  const auto error_at = [&](int64_t position) {
    return error_in_ulp(actual.value(position), oracle.reference(output, position), mismatch.dtype);
  };
  const auto describe = [&](int64_t position) {
    Acceptance acceptance = oracle.acceptance(output, position);
    acceptance.nan &= !rules.rejects_nan;
    return WrongElement{
        unravel(position, mismatch.shape), actual.bits(position), acceptance, error_at(position),
        inputs_text(op.signature, call, oracle.sources(output, position, kListedInputs + 1))};
  };
  size_t worst = 0;
  double worst_error = -1;
  for (size_t i = 0; i < rejected.size(); ++i) {
    if (i < kListed) mismatch.first.push_back(describe(rejected[i]));
    if (const double error = error_at(rejected[i]); error > worst_error)
      std::tie(worst, worst_error) = std::pair(i, error);
  }
  if (worst >= kListed) mismatch.worst = describe(rejected[worst]);
  if (!mismatch.is_count_cut_short) mismatch.pattern = describe_pattern(mismatch.shape, rejected);
  mismatch.picture = draw_mismatch(oracle, op.signature, call, output, actual, rejected);
  return mismatch;
}

Mismatch find_mismatch(const Operator& op, const Call& call, const Numerics& numerics,
                       size_t output, std::span<const Elements> outputs, MismatchRules rules) {
  const Oracle oracle(op, call, numerics);
  return oracle.is_checked() ? broken_properties(op, call, output, oracle.inspect(outputs))
                             : find_mismatch(op, call, numerics, output, outputs[output], rules);
}

}  // namespace opfuzz
