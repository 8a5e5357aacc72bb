#include <opfuzz/core/encoding.h>
#include <opfuzz/oracles/inspection.h>

#include <algorithm>
#include <cmath>

#include "core/bulk.h"
#include "oracles/evaluation/arithmetic.h"

namespace opfuzz {
namespace {

/// Counts the infinities and NaNs that cannot be copies from the first input, as a sort makes.
int64_t count_new_specials(Matrix output, const Inspection& it) {
  std::vector<long double>& specials = output.values;
  std::erase_if(specials, [](long double value) { return std::isfinite(value); });
  if (specials.empty()) return 0;
  for (const long double given : it.input(0).values) {
    if (std::isfinite(given)) continue;
    std::erase_if(specials, [=](long double value) {
      return std::isnan(given) ? std::isnan(value) : value == given;
    });
  }
  return std::ssize(specials);
}

}  // namespace

Precision::Precision(const Numerics& numerics, const Call& call)
    : is_directed(numerics.any_rounding) {
  const oracle::Arithmetic arithmetic(numerics, call, call.outputs[0].dtype,
                                      oracle::Purpose::verdict);
  const auto take_range = [&](const Format& format, double flush_below) {
    underflow = std::max<long double>({underflow, format.step, flush_below});
    min_normal = std::max<long double>(min_normal, format.min_normal);
    max = std::min<long double>(max, format.max);
  };
  // What blocks lose is for a check to say.
  const oracle::Rounding store =
      is_block(arithmetic.output) ? arithmetic.compute : arithmetic.rounding_to(arithmetic.output);
  for (const oracle::Rounding& rounding : {arithmetic.compute, arithmetic.accumulate, store}) {
    roundoff = std::max<long double>(roundoff, rounding.relative);
    take_range(rounding.format, rounding.flush_below);
  }
  roundoff += arithmetic.compute.ulp * std::max(arithmetic.accuracy(Function::div).ulp,
                                                arithmetic.accuracy(Function::sqrt).ulp);
  if (const std::optional<Format>& operands = arithmetic.matmul_operands) {
    // Either operand may be truncated, which costs a whole ULP. See also `split_operand`.
    const long double ulp = 2 * operands->unit_roundoff();
    conversion = numerics.splits_products() ? 3 * ulp * ulp : 2 * ulp;
    take_range(*operands, 0);
  }
}

int64_t InspectionResult::bounded_share_of(int64_t elements) const {
  return bounded.empty() ? 0 : elements / std::ssize(bounded) * std::ranges::count(bounded, true);
}

Shape Inspection::batch_of(const Signature& signature, const Call& call) {
  const std::vector<Term>& terms = signature.inputs[0].terms;
  if (terms.empty() || !signature.is_pack(terms[0])) return {};
  const Shape& shape = call.inputs[0].shape;
  return shape.range(0, std::max<int64_t>(shape.rank() + 1 - std::ssize(terms), 0));
}

Inspection::Inspection(const Operator& op, const Call& for_call, const Numerics& numerics,
                       std::span<const Elements* const> outputs)
    : call(for_call),
      precision(numerics, call),
      op_(op),
      numerics_(numerics),
      outputs_(outputs),
      batch_(batch_of(op.signature, call)) {
  if (!op.inspect) throw Error(op.name + " has checked outputs, but no check");
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const Shape& shape = call.at(slot).shape;
    if (call.at(slot).present &&
        (shape.rank() < batch_.rank() || shape.range(0, batch_.rank()) != batch_))
      throw Error(op.name + " has a check, so each operand must start with the whole batch");
  }
}

InspectionResult Inspection::run(const Operator& op, const Call& call, const Numerics& numerics,
                                 std::span<const Elements* const> outputs) {
  Inspection inspection(op, call, numerics, outputs);
  const int64_t items = call.output_elements() == 0 ? 0 : inspection.batch_.product();
  for (; inspection.item_ < items; ++inspection.item_) inspection.inspect_item();
  return std::move(inspection.result_);
}

void Inspection::inspect_item() {
  std::vector<Violation>& violations = result_.violations;
  const size_t earlier = violations.size();
  is_defined_ = is_bounded_ = true;
  typical_share_ = 1;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const int64_t specials = count_new_specials(output(i), *this);
    expect_zero("elements that are not finite", i, static_cast<long double>(specials));
  }
  op_.inspect(*this);
  if (!is_defined_) violations.resize(earlier);
  result_.failed_items += violations.size() > earlier ? 1 : 0;
  result_.has_undefined_item |= !is_defined_;
  result_.bounded.push_back(is_defined_ && is_bounded_);
}

Matrix Inspection::item_of(const Operand& operand, const Elements* values) const {
  const Shape shape = value_shape(operand.dtype, operand.shape);
  const bool is_scalar = shape.rank() == batch_.rank();
  Matrix item(is_scalar ? 1 : shape.range(batch_.rank(), shape.rank() - 1).product(),
              is_scalar ? 1 : shape[-1]);
  const auto size = std::ssize(item.values);
  if (values == nullptr) return item;
  if (is_block(operand.dtype)) {
    decode_all(DType::f32, decoded(part_of(*values)).data(), size, item.values.data());
  } else {
    decode_all(operand.dtype, values->at(item_ * size), size, item.values.data());
  }
  return item;
}

Matrix Inspection::input(size_t position) const {
  const Operand& operand = call.inputs.at(position);
  return operand.present ? item_of(operand, &operand.values) : Matrix(0, 0);
}

Matrix Inspection::output(size_t position) const {
  return item_of(call.outputs.at(position), outputs_[position]);
}

Elements Inspection::part_of(const Elements& values) const {
  const int64_t size = values.size() / batch_.product();
  return values.gathered(item_ * size, {size}, {1});
}

Elements Inspection::stored_output(size_t position) const {
  return outputs_[position] == nullptr ? Elements() : part_of(*outputs_[position]);
}

void Inspection::expect(std::string_view property, std::initializer_list<size_t> outputs,
                        long double error, long double limit, long double scale) {
  if (numerics_.has_fixed_tolerance())
    limit = numerics_.atol.value_or(0) + numerics_.rtol.value_or(0) * scale;
  is_bounded_ &= limit <= std::max(scale / 4, 2 * precision.min_normal);
  if (limit > 0 && !numerics_.has_fixed_tolerance())
    result_.typical_excess = std::max(result_.typical_excess, error / (limit * typical_share_));
  record(property, outputs, error, limit);
}

void Inspection::expect_zero(std::string_view property, size_t output, long double error) {
  record(property, {output}, error, 0);
}

void Inspection::record(std::string_view property, std::initializer_list<size_t> outputs,
                        long double error, long double limit) {
  if (error <= limit) return;
  if (std::ranges::any_of(outputs, [&](size_t i) { return outputs_[i] == nullptr; })) return;
  // One example of each property is enough for an item.
  for (auto seen = result_.violations.rbegin();
       seen != result_.violations.rend() && seen->item == unravel(item_, batch_); ++seen) {
    if (seen->property == property && seen->output == *outputs.begin()) return;
  }
  for (const size_t blamed : outputs) {
    const int64_t size = outputs_[blamed]->size() / batch_.product();
    if (size == 0) continue;
    result_.violations.push_back(
        {std::string(property), unravel(item_, batch_), blamed, item_ * size, error, limit});
    return;
  }
}

}  // namespace opfuzz
