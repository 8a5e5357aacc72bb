#pragma once

// Matrices of chosen structure, conditioning and scale.

#include <opfuzz/core/matrix.h>
#include <opfuzz/generators/choices.h>
#include <opfuzz/model/case.h>

#include <functional>

namespace opfuzz {

/// Drawn with the four operations alone, so that a seed gives the same matrix everywhere.
using DrawnMatrix = MatrixOf<double>;

// A condition number is given as a power of two, which the result's stays near or below.

/// Of any rank: also zero, constant, defective, skew, graded, or with repeated rows.
DrawnMatrix draw_any_matrix(Choices& choices, int64_t rows, int64_t columns);
/// Dense, triangular, banded or permuted so that it needs pivoting. Its 2-norm is near 1.
DrawnMatrix draw_invertible_matrix(Choices& choices, int64_t order, int condition);
/// With spread, clustered, repeated, opposite or zero eigenvalues.
DrawnMatrix draw_symmetric_matrix(Choices& choices, int64_t order);
DrawnMatrix draw_positive_definite_matrix(Choices& choices, int64_t order, int condition);
/// Of this rank at most, plus noise that is `2^-noise` times as large.
DrawnMatrix draw_low_rank_matrix(Choices& choices, int64_t rows, int64_t columns, int64_t rank,
                                 int noise);

/// Mostly small, where a slight error shows, and at times as large as the type can still solve.
int draw_condition(Choices& choices, DType dtype, int64_t order);
/// Mostly 0, and otherwise a power of two up to `reach` either way, with weight on the ends.
int draw_scale(Choices& choices, int reach);
DrawnMatrix scaled(DrawnMatrix a, int exponent);
/// The farthest scale at which the squares of a matrix are safe from overflow and underflow.
int reach_of_squares(DType dtype);

/// Fills each matrix of a batch. The draws come from a generator of their own.
void fill_matrices(Choices& choices, Operand& operand,
                   const std::function<DrawnMatrix(Choices&, int64_t item)>& draw);
/// A stride of zero within a matrix would leave it singular, or not symmetric.
void give_each_element_memory(Operand& operand);
/// Puts NaN in each matrix's strictly upper or strictly lower triangle.
void poison_triangle(Operand& operand, bool upper);

}  // namespace opfuzz
