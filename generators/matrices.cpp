#include "generators/matrices.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opfuzz {
namespace {

double uniform(Choices& choices) { return static_cast<double>(choices.bits() >> 11) * 0x1p-52 - 1; }

/// About 2^-bits, by straight lines between the powers of two.
double shrunk_by(double bits) {
  const int whole = static_cast<int>(bits);
  return std::ldexp(1 - (bits - whole) / 2, -whole);
}

/// Mostly a little off 1, since arithmetic on powers of two is exact and shows nothing. Its power
/// to the order stays moderate, for the sake of determinants.
double near_one(Choices& choices, int64_t order) {
  return choices.percent(15) ? 1 : 1 + uniform(choices) / static_cast<double>(order + 3);
}

/// Magnitudes from about 1 down to 2^-condition, in any order.
std::vector<double> draw_spectrum(Choices& choices, int64_t count, int condition) {
  const int mode = choices.weighted({30, 15, 12, 12, 16, 15});
  const double gap = shrunk_by(static_cast<double>(choices.between(8, 56)));
  const double top = near_one(choices, count);
  std::vector<double> spectrum(count);
  for (int64_t i = 0; i < count; ++i) {
    const double along =
        static_cast<double>(i) / static_cast<double>(std::max<int64_t>(count - 1, 1));
    const double level = static_cast<double>(choices.below(3)) / 2;
    const std::array modes{shrunk_by(along * condition),                       // Geometric.
                           1 - along * (1 - shrunk_by(condition)),             // Arithmetic.
                           i == 0 ? 1 : shrunk_by(condition),                  // One large.
                           i == count - 1 ? shrunk_by(condition) : 1,          // One small.
                           shrunk_by(level * condition),                       // Repeated.
                           shrunk_by(level * condition) * (1 - gap * along)};  // Clustered.
    spectrum[i] = top * modes[mode];
  }
  choices.shuffle(spectrum);
  return spectrum;
}

DrawnMatrix diagonal(int64_t rows, int64_t columns, const std::vector<double>& entries) {
  return matrix_of(rows, columns, [&](int64_t row, int64_t column) {
    return row == column && row < std::ssize(entries) ? entries[row] : 0;
  });
}

/// Multiplies from the left by an orthogonal matrix, which the seed and the row count decide.
void reflect_rows(uint64_t seed, DrawnMatrix& a) {
  constexpr int64_t kMostReflections = 48;
  Choices choices(seed);
  std::vector<double> normal(a.rows);
  std::vector<double> along(a.columns);
  const int64_t count = choices.percent(20) ? 1 : std::min(a.rows, kMostReflections);
  for (int64_t reflection = 0; reflection < count; ++reflection) {
    double square = 0x1p-200;
    std::ranges::fill(along, 0);
    for (int64_t row = 0; row < a.rows; ++row) {
      normal[row] = uniform(choices);
      square += normal[row] * normal[row];
      for (int64_t i = 0; i < a.columns; ++i) along[i] += normal[row] * a(row, i);
    }
    for (int64_t row = 0; row < a.rows; ++row) {
      const double weight = 2 * normal[row] / square;
      for (int64_t i = 0; i < a.columns; ++i) a(row, i) -= weight * along[i];
    }
  }
}

/// Keeps the singular values. As a similarity, it keeps the eigenvalues too.
DrawnMatrix mixed(Choices& choices, DrawnMatrix a, bool is_similarity) {
  const uint64_t seed = choices.bits();
  reflect_rows(seed, a);
  a = transposed(a);
  reflect_rows(is_similarity ? seed : choices.bits(), a);
  return transposed(a);
}

DrawnMatrix mirrored(const DrawnMatrix& a) {
  return matrix_of(a.rows, a.columns, [&](int64_t row, int64_t column) {
    return a(std::max(row, column), std::min(row, column));
  });
}

/// Full, triangular, Hessenberg, banded or diagonal, with real numbers or small whole ones.
DrawnMatrix draw_banded(Choices& choices, int64_t rows, int64_t columns) {
  const int64_t below = choices.pick<int64_t>({0, 1, 2, rows, rows, rows});
  const int64_t above = choices.pick<int64_t>({0, 1, 2, columns, columns, columns});
  const bool is_whole = choices.percent(30);
  const int zeros = choices.pick({0, 0, 0, 60});
  return matrix_of(rows, columns, [&](int64_t row, int64_t column) {
    if (row - column > below || column - row > above || choices.percent(zeros)) return 0.0;
    return is_whole ? static_cast<double>(choices.between(-4, 4)) : uniform(choices);
  });
}

/// Gives the diagonal about twice the weight of the rest, so that the condition number is small.
DrawnMatrix dominant(Choices& choices, DrawnMatrix a) {
  double heaviest = 0.5;
  for (int64_t i = 0; i < a.rows; ++i) {
    double row = 0;
    double column = 0;
    for (int64_t j = 0; j < a.rows; ++j) {
      row += i == j ? 0 : std::fabs(a(i, j));
      column += i == j ? 0 : std::fabs(a(j, i));
    }
    heaviest = std::max({heaviest, row, column});
  }
  a = scaled(std::move(a), -std::ilogb(heaviest) - 2);
  for (int64_t i = 0; i < a.rows; ++i) a(i, i) = near_one(choices, a.rows);
  return a;
}

/// Scales rows, columns or both alike, by powers of two that span 2^span.
DrawnMatrix graded(Choices& choices, const DrawnMatrix& a, int span, bool rows, bool columns) {
  std::vector<double> factors(std::max(a.rows, a.columns));
  for (double& factor : factors) factor = shrunk_by(static_cast<double>(choices.between(0, span)));
  if (choices.percent(50)) std::ranges::sort(factors);
  return matrix_of(a.rows, a.columns, [&](int64_t row, int64_t column) {
    return a(row, column) * (rows ? factors[row] : 1) * (columns ? factors[column] : 1);
  });
}

/// Shuffles or cycles the rows, and changes some signs.
DrawnMatrix permuted(Choices& choices, const DrawnMatrix& a) {
  std::vector<int64_t> order(a.rows);
  std::iota(order.begin(), order.end(), 0);
  const bool cycles = choices.percent(30);
  if (cycles) std::ranges::rotate(order, order.end() - 1);
  if (!cycles) choices.shuffle(order);
  const int64_t negated = cycles ? 0 : choices.between(0, a.rows);
  return matrix_of(a.rows, a.columns, [&](int64_t row, int64_t column) {
    return row < negated ? -a(order[row], column) : a(order[row], column);
  });
}

/// Repeats one row, or clears one row or column.
DrawnMatrix made_deficient(Choices& choices, DrawnMatrix a) {
  const bool by_column = choices.percent(50);
  if (by_column) a = transposed(a);
  const int64_t to = choices.below(a.rows);
  const int64_t from = choices.below(a.rows);
  const double factor = choices.pick({0, 1});
  for (int64_t i = 0; i < a.columns; ++i) a(to, i) = factor * a(from, i);
  return by_column ? transposed(a) : a;
}

/// One value on the diagonal and 1 beside it: a Jordan block, or a rotation's skew generator.
DrawnMatrix draw_toeplitz(Choices& choices, int64_t rows, int64_t columns) {
  const double middle = choices.pick({0, 1, -2});
  const double under = choices.pick({0, 0, -1, 1});
  return matrix_of(rows, columns, [&](int64_t row, int64_t column) {
    return row == column ? middle : (row == column + 1 ? under : (row + 1 == column ? 1.0 : 0.0));
  });
}

DrawnMatrix draw_constant(Choices& choices, int64_t rows, int64_t columns) {
  const double value = choices.percent(30) ? 0 : choices.pick({1.0, -0.7});
  return matrix_of(rows, columns, [&](int64_t, int64_t) { return value; });
}

int draw_any_condition(Choices& choices) { return choices.pick({0, 2, 5, 10, 20, 30, 60}); }

}  // namespace

DrawnMatrix draw_any_matrix(Choices& choices, int64_t rows, int64_t columns) {
  const int64_t shorter = std::min(rows, columns);
  switch (choices.weighted({25, 25, 10, 8, 8, 8, 6, 6, 4})) {
    case 0: return draw_banded(choices, rows, columns);
    case 1: {
      const int condition = draw_any_condition(choices);
      return mixed(choices, diagonal(rows, columns, draw_spectrum(choices, shorter, condition)),
                   false);
    }
    case 2: return draw_low_rank_matrix(choices, rows, columns, choices.between(1, shorter), 200);
    case 3: return made_deficient(choices, draw_banded(choices, rows, columns));
    case 4: {
      const bool by_rows = choices.percent(50);
      return graded(choices, draw_banded(choices, rows, columns), 16, by_rows, !by_rows);
    }
    case 5: {
      const DrawnMatrix a = draw_toeplitz(choices, rows, columns);
      return choices.percent(50) ? a : mixed(choices, a, rows == columns);
    }
    case 6: return permuted(choices, diagonal(rows, columns, std::vector<double>(shorter, 1)));
    case 7:
      if (rows == columns) return draw_symmetric_matrix(choices, rows);
      return matrix_of(rows, columns, [&](int64_t, int64_t) { return choices.fraction(); });
    default: return draw_constant(choices, rows, columns);
  }
}

DrawnMatrix draw_invertible_matrix(Choices& choices, int64_t order, int condition) {
  const int kind = choices.weighted({45, 10, 20, 15, 10});
  if (kind <= 1) {
    return mixed(choices, diagonal(order, order, draw_spectrum(choices, order, condition)),
                 kind == 1);
  }
  const bool by_rows = choices.percent(50);
  const DrawnMatrix a = dominant(choices, draw_banded(choices, order, order));
  if (kind == 4) {
    // Every pivot but the right one is tiny, and none is zero.
    const double noise = shrunk_by(static_cast<double>(choices.between(10, 40)));
    return permuted(choices, matrix_of(order, order, [&](int64_t row, int64_t column) {
                      return row == column ? near_one(choices, order) : noise * uniform(choices);
                    }));
  }
  const DrawnMatrix uneven = graded(choices, a, std::max(condition - 1, 0), by_rows, !by_rows);
  return kind == 2 ? permuted(choices, uneven) : uneven;
}

DrawnMatrix draw_symmetric_matrix(Choices& choices, int64_t order) {
  switch (choices.weighted({55, 25, 8, 8, 4})) {
    case 0: {
      const int condition = draw_any_condition(choices);
      std::vector<double> spectrum = draw_spectrum(choices, order, condition);
      const int negative = choices.pick({0, 50, 50, 100});
      const int zeros = choices.pick({0, 0, 0, 50});
      for (double& value : spectrum) {
        if (choices.percent(negative)) value = -value;
        if (choices.percent(zeros)) value = 0;
      }
      return mirrored(mixed(choices, diagonal(order, order, spectrum), true));
    }
    case 1: return mirrored(draw_banded(choices, order, order));
    case 2: return mirrored(graded(choices, draw_banded(choices, order, order), 8, true, true));
    case 3: {
      // Wilkinson's matrix, whose eigenvalues come in very close pairs.
      DrawnMatrix a = mirrored(transposed(draw_toeplitz(choices, order, order)));
      for (int64_t i = 0; i < order; ++i) a(i, i) = static_cast<double>(std::abs(i - order / 2));
      return a;
    }
    default: return draw_constant(choices, order, order);
  }
}

DrawnMatrix draw_positive_definite_matrix(Choices& choices, int64_t order, int condition) {
  const DrawnMatrix a =
      choices.percent(65)
          ? mixed(choices, diagonal(order, order, draw_spectrum(choices, order, condition)), true)
          : dominant(choices, mirrored(draw_banded(choices, order, order)));
  // Scaling both sides alike does not make a Cholesky factor any harder to find.
  return mirrored(choices.percent(25) ? graded(choices, a, 10, true, true) : a);
}

DrawnMatrix draw_low_rank_matrix(Choices& choices, int64_t rows, int64_t columns, int64_t rank,
                                 int noise) {
  const int condition = choices.pick({0, 2, 5, 10});
  std::vector<double> spectrum = draw_spectrum(choices, rank, condition);
  while (std::ssize(spectrum) < std::min(rows, columns))
    spectrum.push_back(shrunk_by(noise) * choices.fraction());
  return mixed(choices, diagonal(rows, columns, spectrum), false);
}

}  // namespace opfuzz
