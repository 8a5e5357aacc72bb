// Further element-wise operators, scatter and einsum.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault greater_of_two("prelu", "maximum_of_both_sides", boundary, 2);
FurtherFault by_quotient("mod", "from_rounded_quotient", magnitude, 2,
                         "tenstorrent/tt-metal/issues/54048");
FurtherFault shifts_zero("mod", "zero_remainder_takes_divisor", boundary, 2);
FurtherFault aligned_half("silu_and_mul", "second_half_rounded_to_vector", remainder,
                          [](Drawn p) { return 2 * (p.width + 1); });
FurtherFault silu_quotient("silu_and_mul", "sigmoid_overflows", magnitude, 2);
FurtherFault loses_nan("scatter", "maximum_loses_nan", special_value, 3);
FurtherFault stale_read("scatter", "neighbours_collide", combination, 5);
FurtherFault unsigned_maximum("scatter", "maximum_compares_bits", special_value, 3);
FurtherFault dense_diagonal("einsum", "diagonal_as_dense", layout, 4);
FurtherFault square_result("einsum", "square_result_not_transposed", combination, 4);

void broadcasting(Args args, const std::function<float(float, float)>& function) {
  const Out y = args.out();
  const In a = args.in(0).broadcast_to(y.shape());
  const In b = args.in(1).broadcast_to(y.shape());
  for (const Index& at : y.indices()) y[at] = function(a[at], b[at]);
}

void prelu(Args args) {
  broadcasting(args, [](float x, float slope) {
    if (greater_of_two) return std::max(x, slope * x);
    return x < 0 ? slope * x : x;
  });
}

void mod(Args args) {
  broadcasting(args, [has_sign_of_a = args.attrs<"mod">().fmod](float a, float b) {
    const float rest =
        by_quotient && std::isfinite(b) ? std::fma(-std::trunc(a / b), b, a) : std::fmod(a, b);
    if (has_sign_of_a || (rest == 0 && !shifts_zero)) return rest;
    return (rest < 0) != (b < 0) ? rest + b : rest;
  });
}

void silu_and_mul(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const int64_t n = y.shape(-1);
  const int64_t half = aligned_half && aligned_half.has_tail(n) ? n - n % aligned_half.width : n;
  for (const Index& at : y.indices()) {
    const float gate = x[at];
    const float sigmoid = silu_quotient ? std::exp(gate) / (1 + std::exp(gate)) : logistic(gate);
    y[at] = gate * sigmoid * x[at.with(-1, at[-1] + half)];
  }
}

float reduced(std::string_view reduction, float old, float update) {
  if (reduction == "none") return update;
  if (reduction == "add") return old + update;
  if (reduction == "mul") return old * update;
  if (reduction == "min") return update < old || std::isnan(update) ? update : old;
  // An integer's atomic maximum orders two negative floats the wrong way round.
  if (unsigned_maximum && old < 0 && update < 0) return std::min(old, update);
  return update > old || (std::isnan(update) && !loses_nan) ? update : old;
}

void scatter(Args args) {
  const auto attrs = args.attrs<"scatter">();
  const In x = args.in(0);
  const auto places = args.in<int64_t>(1);
  const In updates = args.in(2);
  const Out y = args.out();
  const int64_t n = x.shape(attrs.axis);
  for (const Index& at : y.indices()) y[at] = x[at];
  for (const Index& at : updates.indices()) {
    // A loop that is unrolled by two reads both places before it writes either.
    const int64_t i = at[attrs.axis];
    if (stale_read && i % 2 == 0 && i + 1 < places.shape(attrs.axis) &&
        places[at.with(attrs.axis, i + 1)] == places[at])
      continue;
    float& element = y[at.with(attrs.axis, (places[at] + n) % n)];
    element = reduced(attrs.reduction, element, updates[at]);
  }
}

/// A letter for each axis. Digits stand for the dots.
std::string labels_of(std::string_view term, int rank) {
  std::string labels(term);
  if (labels.starts_with("..."))
    labels.replace(
        0, 3, std::string_view("012345").substr(0, static_cast<size_t>(rank) + 3 - term.size()));
  return labels;
}

void einsum(Args args) {
  const std::string_view equation = args.attrs<"einsum">().equation;
  const std::string_view terms = equation.substr(0, equation.find("->"));
  const Out y = args.out();
  std::string labels = labels_of(equation.substr(terms.size() + 2), y.rank());
  std::vector<In> operands{args.in(0)};
  if (args.in(1).present()) operands.push_back(args.in(1));
  if (square_result && operands.size() == 2 && y.rank() == 2 && y.shape(0) == y.shape(1))
    std::ranges::sort(labels);
  Shape summed;
  std::array strides{Strides::filled(Dims::kCapacity, 0), Strides::filled(Dims::kCapacity, 0)};
  for (size_t side = 0; side < operands.size(); ++side) {
    const In& operand = operands[side];
    const size_t comma = terms.find(',');
    const std::string own =
        labels_of(side == 0 ? terms.substr(0, comma) : terms.substr(comma + 1), operand.rank());
    for (int axis = 0; axis < operand.rank(); ++axis) {
      if (labels.find(own[axis]) == std::string::npos) {
        labels += own[axis];
        summed.push_back(operand.shape(axis));
      }
      const bool is_packed = dense_diagonal && std::ranges::count(own, own[axis]) > 1;
      strides[side][static_cast<int64_t>(labels.find(own[axis]))] +=
          (is_packed ? packed(operand) : operand).stride(axis);
    }
  }
  for (const Index& at : y.indices()) {
    float total = -0.0F;
    for (const Index& inner : indices(summed)) {
      float term = 1;
      for (size_t side = 0; side < operands.size(); ++side)
        term *= operands[side].data()[offset_of(at + inner, strides[side])];
      total += term;
    }
    y[at] = summed.product() == 0 ? 0 : total;
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {"prelu", prelu},
    {"mod", mod},
    {"silu_and_mul", silu_and_mul},
    {"scatter", scatter},
    {"einsum", einsum},
});

}  // namespace
}  // namespace zoo
