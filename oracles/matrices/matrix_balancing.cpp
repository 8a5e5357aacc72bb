#include <algorithm>
#include <cmath>
#include <numeric>

#include "oracles/matrices/matrix_algebra.h"

namespace opfuzz {
namespace {

/// Leaves out, one by one, each index whose row or column is zero off the diagonal.
std::vector<int64_t> coupled_indices(const Matrix& a) {
  std::vector<int64_t> coupled(a.rows);
  std::iota(coupled.begin(), coupled.end(), 0);
  const auto is_isolated = [&](int64_t i) {
    return std::ranges::all_of(coupled, [&](int64_t j) { return i == j || a(i, j) == 0; }) ||
           std::ranges::all_of(coupled, [&](int64_t j) { return i == j || a(j, i) == 0; });
  };
  for (;;) {
    const auto isolated = std::ranges::find_if(coupled, is_isolated);
    if (isolated == coupled.end()) return coupled;
    coupled.erase(isolated);
  }
}

}  // namespace

Matrix balancing_scales(Matrix a) {
  constexpr int kMostSweeps = 200;
  const std::vector<int64_t> coupled = coupled_indices(a);
  Matrix scales = matrix_of(1, a.rows, [](int64_t, int64_t) { return 1.0L; });
  bool has_changed = true;
  for (int sweep = 0; has_changed && sweep < kMostSweeps; ++sweep) {
    has_changed = false;
    for (const int64_t i : coupled) {
      long double row = 0;
      long double column = 0;
      for (const int64_t j : coupled) {
        row += a(i, j) * a(i, j);
        column += a(j, i) * a(j, i);
      }
      if (row <= 4 * column && column <= 4 * row) continue;
      const long double factor = std::exp2(std::round(std::log2(row / column) / 4));
      for (int64_t j = 0; j < a.rows; ++j) {
        a(i, j) /= factor;
        a(j, i) *= factor;
      }
      scales(0, i) *= factor;
      has_changed = true;
    }
  }
  return scales;
}

}  // namespace opfuzz
