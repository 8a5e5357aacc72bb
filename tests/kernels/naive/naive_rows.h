#pragma once

// Rows over several axes, for the naive reductions and norms.

#include <vector>

#include "../../../backends/demo/kernels.h"

namespace naive_rows {

using namespace opfuzz;

inline constexpr const char* kAnyStrides = R"(layouts = "any")";
inline constexpr const char* kAnyStridesOrInPlace = "layouts = \"any\"\nin_place = true";

/// The type to compute in, for a tensor.
template <class AnyTensor>
using WideOf = demo::Wide<typename AnyTensor::value_type>;

/// Calls `visit(number, row)` for each row over `axes`, in row-major order of the other axes.
template <class T, class Visit>
void each_row(const Tensor<const T>& x, const Dims& axes, const Visit& visit) {
  Shape outer = x.shape();
  for (const int64_t axis : axes) outer[axis] = 1;
  const Shape shape = x.shape().permuted(axes);
  const Strides strides = x.strides().permuted(axes);
  int64_t number = 0;
  std::vector<T> row;
  for (const Index& start : indices(outer)) {
    row.clear();
    for (const Index& i : indices(shape))
      row.push_back(x.data()[offset_of(start, x.strides()) + offset_of(i, strides)]);
    visit(number++, row);
  }
}

/// The first element that none beats, or the first NaN. The row is not empty.
template <class T, class Beats>
size_t winner(const std::vector<T>& row, const Beats& beats) {
  size_t best = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    if (std::isnan(static_cast<double>(row[i]))) return i;
    if (beats(row[i], row[best])) best = i;
  }
  return best;
}

/// The largest element, and the sum of the exponentials of the elements less it.
template <class T>
std::pair<demo::Wide<T>, demo::Wide<T>> peak_and_total(const std::vector<T>& row) {
  demo::Wide<T> peak = -INFINITY;
  if (!row.empty()) peak = row[winner(row, std::greater<>())];
  demo::Wide<T> total = 0;
  for (const T element : row) total += std::exp(element - peak);
  return {peak, total};
}

}  // namespace naive_rows
