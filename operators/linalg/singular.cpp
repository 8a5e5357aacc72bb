// Singular values, and the norms of matrices.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "operators/linalg/common.h"

namespace opfuzz {
namespace {

using Wide = long double;

/// The three outputs of a decomposition, cut to the vectors that have a singular value.
struct Triplets {
  /// Expects what holds of any singular triplets, whatever the matrix.
  Triplets(Inspection& it, Wide tolerance) : u(it.output(0)), s(it.output(1)), vh(it.output(2)) {
    expect_orthonormal(it, "|u^T u - I|", 0, u, tolerance);
    expect_orthonormal(it, "|vh vh^T - I|", 2, transposed(vh), tolerance);
    const int64_t negative = std::ranges::count_if(s.values, [](Wide value) { return value < 0; });
    it.expect_zero("negative singular values", 1, static_cast<Wide>(negative));
    u = corner(u, u.rows, s.columns);
    vh = corner(vh, s.columns, vh.columns);
  }
  Wide distance_to(const Matrix& a) const { return norm(scaled_columns(u, s) * vh - a); }

  Matrix u;
  Matrix s;
  Matrix vh;
};

void check_svd(Inspection& it) {
  const Matrix a = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::iteration, a);
  if (!tolerance) return it.undefined();
  expect_random_roundings(it, Method::iteration, a);
  const Triplets found(it, *tolerance);
  it.expect("|s| - |a|", {1}, std::fabs(norm(found.s) - norm(a)), *tolerance * norm(a), norm(a));
  it.expect("|u s vh - a|", {1, 0, 2}, found.distance_to(a), *tolerance * norm(a), norm(a));
}

Matrix centred(Matrix a) {
  for (int64_t column = 0; column < a.columns; ++column) {
    Wide total = 0;
    for (int64_t row = 0; row < a.rows; ++row) total += a(row, column);
    for (int64_t row = 0; row < a.rows; ++row) a(row, column) -= total / static_cast<Wide>(a.rows);
  }
  return a;
}

void check_low_rank(Inspection& it, bool center, bool randomized) {
  // A sketch may miss any direction, but after two power iterations it misses one that is this
  // much larger than the rest with a chance of about 64^-4.
  constexpr Wide kSketchSlack = 64;
  const Matrix given = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::iteration, given);
  if (!tolerance) return it.undefined();
  // The mean's own error follows the matrix as it was given.
  const Wide scale = norm(given);
  const Wide limit = *tolerance * scale;
  const Matrix a = center ? centred(given) : given;
  const Triplets found(it, *tolerance);
  const int64_t rank = found.s.columns;
  const Matrix sigma = singular_values(a);
  const Matrix projected = transposed(found.u) * a * transposed(found.vh);
  it.expect("|u^T a vh^T - s|", {1, 0, 2},
            norm(projected - scaled_columns(identity_matrix(rank), found.s)), limit, scale);
  if (randomized) {
    const Wide best = norm(
        matrix_of(1, sigma.columns - rank, [&](int64_t, int64_t i) { return sigma(0, rank + i); }));
    it.expect("|u s vh - a|, beyond 64 times the best of this rank", {1, 0, 2},
              found.distance_to(a) - kSketchSlack * best, limit, scale);
    return;
  }
  Matrix sorted = found.s;
  std::ranges::sort(sorted.values,
                    [](Wide x, Wide y) { return std::isnan(y) ? !std::isnan(x) : x > y; });
  it.expect("|s - the largest singular values|", {1}, norm(sorted - corner(sigma, 1, rank)), limit,
            scale);
  it.expect("|a vh^T - u s|", {0, 1, 2},
            norm(a * transposed(found.vh) - scaled_columns(found.u, found.s)), limit, scale);
  it.expect("|a^T u - vh^T s|", {2, 1, 0},
            norm(transposed(a) * found.u - scaled_columns(transposed(found.vh), found.s)), limit,
            scale);
}

void fill_for_low_rank(Choices& choices, Operand& a, int64_t rank, bool center) {
  const int64_t rows = a.shape[-2];
  const int64_t columns = a.shape[-1];
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    const int scale = draw_scale(bulk, reach_of_squares(a.dtype));
    const int noise = bulk.pick({4, 12, 20, 200, 200});
    DrawnMatrix data = bulk.percent(35) ? draw_any_matrix(bulk, rows, columns)
                                        : draw_low_rank_matrix(bulk, rows, columns, rank, noise);
    const double offset = center ? bulk.pick({0.0, 0.25, 1.0, 30.0}) : 0;
    for (int64_t column = 0; column < columns; ++column) {
      const double mean = offset * (bulk.fraction() - 0.25);
      for (int64_t row = 0; row < rows; ++row) data(row, column) += mean;
    }
    return scaled(std::move(data), scale);
  });
}

bool is_spectral(std::string_view ord) { return ord == "2" || ord == "-2" || ord == "nuc"; }

Value norm_by_elements(const Value& a, std::string_view ord) {
  if (ord == "fro") {
    // The allowances are for dividing by the largest element first, and scaling back.
    const Value squares = sum(allow(square(a), {.roundings = 4}), {-2, -1});
    return squeeze(allow(sqrt(squares), {.roundings = 1}), {-2, -1});
  }
  const int64_t along = ord.ends_with("inf") ? -1 : -2;
  const Value sums = sum(abs(a), {along});
  return squeeze(ord.starts_with('-') ? min(sums, {-2, -1}) : maximum(max(sums, {-2, -1}), 0),
                 {-2, -1});
}

void check_spectral_norm(Inspection& it, std::string_view ord) {
  const Matrix a = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::iteration, a);
  if (!tolerance) return it.undefined();
  const Matrix sigma = singular_values(a);
  const Wide total = std::accumulate(sigma.values.begin(), sigma.values.end(), Wide{0});
  const Wide largest = largest_magnitude(sigma);
  const Wide exact = ord == "nuc" ? total : (ord == "2" ? largest : sigma.values.back());
  // The errors of all the singular values together have the backward error's Frobenius norm.
  const Wide scale = ord == "nuc" ? std::sqrt(static_cast<Wide>(sigma.columns)) * norm(a) : largest;
  const Wide y = it.output(0)(0, 0);
  it.expect_zero("negative norms", 0, y < 0 ? 1 : 0);
  it.expect("|y - the norm|", {0}, std::fabs(y - exact), *tolerance * scale, scale);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(svd, "a[batch..., m, n] -> u, s, vh", (Flag, full_matrices, flag())) {
  op.summary = "a = u diag(s) vh, with min(m, n) singular vectors, or all with full_matrices";
  take_matrices(op);
  op.formula([](const Value& a, const auto& attrs) {
    const int64_t m = a.shape(-2);
    const int64_t n = a.shape(-1);
    const int64_t k = std::min(m, n);
    return std::array{checked_per_matrix(a, {m, attrs.full_matrices ? m : k}),
                      checked_per_matrix(a, {k}),
                      checked_per_matrix(a, {attrs.full_matrices ? n : k, n})};
  });
  op.check(check_svd);
  op.adjust_plain_values = [](Call&) {};
  op.adjust_values = fill_any_matrices;
}

OPFUZZ_OPERATOR(svd_lowrank,
                "a[batch..., m, n] -> u[batch..., m, rank], s[batch..., rank], "
                "vh[batch..., rank, n]",
                (Int, rank, dimension()), (Flag, center, flag()), (Flag, randomized, flag())) {
  op.summary = "The leading singular triplets; center first removes each column's mean, for PCA";
  take_matrices(op, kLargestOrderWithSpectrum);
  op.dimension("m").min = op.dimension("n").min = 1;
  op.formula([](const Value& a, const auto& attrs) {
    require(attrs.rank <= std::min(a.shape(-2), a.shape(-1)), "the rank exceeds an extent");
    return std::array{checked_per_matrix(a, {a.shape(-2), attrs.rank}),
                      checked_per_matrix(a, {attrs.rank}),
                      checked_per_matrix(a, {attrs.rank, a.shape(-1)})};
  });
  op.check([](Inspection& it) {
    const auto attrs = attributes_of<Attrs<"svd_lowrank">>(it.call);
    check_low_rank(it, attrs.center, attrs.randomized);
  });
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    const int64_t most = std::min(binding.extent_of("m"), binding.extent_of("n"));
    int64_t& rank = binding.extent_of("rank");
    if (rank > most || (rank == 1 && choices.percent(50))) rank = choices.between(1, most);
  };
  op.adjust_values = [](Choices& choices, Call& call) {
    const auto attrs = attributes_of<Attrs<"svd_lowrank">>(call);
    fill_for_low_rank(choices, call.inputs[0], attrs.rank, attrs.center);
  };
}

OPFUZZ_OPERATOR(matrix_norm, "a[batch..., m, n] -> y[batch...]",
                (Text, ord, text({"fro", "1", "inf", "2", "nuc", "-1", "-inf", "-2"}))) {
  op.summary = "NumPy's matrix norms; that of an empty matrix is 0";
  take_matrices(op, kLargestOrderWithSpectrum);
  op.formula([](const Value& a, const auto& attrs) {
    require(!attrs.ord.starts_with('-') || a.shape(-2) * a.shape(-1) > 0,
            "an empty matrix has no smallest row, column or singular value");
    return is_spectral(attrs.ord) ? checked_per_matrix(a, {}) : norm_by_elements(a, attrs.ord);
  });
  op.check([](Inspection& it) { check_spectral_norm(it, it.call.attributes[0].text); });
  op.adjust_values = [](Choices& choices, Call& call) {
    if (is_spectral(call.attributes[0].text)) fill_any_matrices(choices, call);
  };
}
