// The cases on which accuracy is measured.

#include <opfuzz/model/layout.h>

#include <algorithm>

#include "generators/case.h"
#include "model/separate_sums.h"

namespace opfuzz {
namespace {

constexpr int64_t kCasesOfAnyShape = 2;

/// Lengths and the values that they get. Terms of one sign show a wrong factor, and terms that
/// cancel show a missing one.
struct PlainRows {
  int64_t length;
  ValueClass values;
};
constexpr std::array<PlainRows, CaseGenerator::kAccuracyCases> kPlainRows{
    {{200, ValueClass::moderate},
     {1280 + 5, ValueClass::one_sign},
     {4096, ValueClass::moderate},
     {4096 + 37, ValueClass::one_sign},
     {8192 + 259, ValueClass::moderate},
     {32768 + 3, ValueClass::one_sign}}};

}  // namespace

const Case* CaseGenerator::generate_plain(int64_t index) {
  constexpr int kAttempts = 400;
  const auto [length, values] = kPlainRows.at(index);
  const bool sums = has_sums();
  const bool is_checked = static_cast<bool>(target_.op->inspect);
  // Other operators need no length, and the oracle for f64 is slow.
  const int64_t cases = !sums ? kCasesOfAnyShape : (target_.has(DType::f64) ? 3 : kAccuracyCases);
  // Quantizing the activations loses far more than any way of summing does.
  if (index >= cases || !is_float(target_.result_dtype) ||
      (target_.op->quantizes_activations && target_.numerics.activations) ||
      (is_checked && !target_.op->adjust_plain_values))
    return nullptr;

  const SizeGoal any_shape{
      .elements = index == 0 ? 1600 : 16384, .is_floor = true, .products = int64_t{1} << 22};
  const SizeGoal long_rows{.elements = 2 * length * kLeastSums,
                           .is_floor = true,
                           .spread = AxisStyle::long_rows,
                           .row_length = length,
                           .rows = kLeastSums};
  // A kernel that takes only short rows is measured on those.
  const int attempts = sums && index < kCasesOfAnyShape ? 2 * kAttempts : kAttempts;
  case_ = {.op = case_.op, .calls = {{}}, .judges_accuracy = true};
  Call& call = case_.calls[0];
  Choices choices(Choices::mix(stream_ + static_cast<uint64_t>(index)));
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Plan plan{sums && attempt < kAttempts ? long_rows : any_shape};
    if (!draw_structure(choices, plan, nullptr, call) || call.output_elements() == 0) continue;
    const Shape& shape = call.inputs[0].shape;
    if (sums && separate_sums(formula_.nodes, [](size_t) { return true; }) < kLeastSums) continue;
    // The errors of a decomposition grow with its order, so one square matrix takes the whole size.
    if (is_checked && shape.rank() >= 2 &&
        8 * std::min(shape[-1], shape[-2]) * std::min(shape[-1], shape[-2]) <
            3 * plan.goal.elements)
      continue;
    // Products of products, as in attention, would take as long as the whole search.
    const bool is_costly = index == kAccuracyCases - 1 &&
                           std::ranges::count(formula_.nodes, Step::contract, &Node::step) > 1;
    if (!formula_.computes() || is_costly) return nullptr;
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      if (call.at(slot).present)
        call.at(slot).strides = target_.arrangement(call, slot).plain_strides(call.at(slot).shape);
    }
    call.outputs[0].alias = target_.limits.accumulates;
    draw_plain_values(choices, target_, formula_, call, values);
    copy_shared_values(target_, call);
    settle_values(target_, call);
    return &case_;
  }
  return nullptr;
}

}  // namespace opfuzz
