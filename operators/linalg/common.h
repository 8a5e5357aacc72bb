#pragma once

// What the definitions of the linear algebra operators share.

#include <opfuzz/operators/define.h>

#include "generators/matrices.h"
#include "oracles/matrices/matrix_checks.h"

namespace opfuzz {

/// The largest extents that are generated. They lie past the block sizes of common libraries, and
/// the smaller is for checks that need singular values of their own.
inline constexpr int64_t kLargestOrder = 260;
inline constexpr int64_t kLargestOrderWithSpectrum = 136;

/// Sets the types, and the largest extent of the dimensions `m` and `n`.
void take_matrices(OperatorDraft& op, int64_t largest_extent = kLargestOrder);

/// A checked output with the batch of the matrices `a`, followed by these axes.
Value checked_per_matrix(const Value& a, const Shape& axes);

// For `adjust_values`. Each fills the first input.

void fill_any_matrices(Choices& choices, Call& call);
/// Within 2^reach of 1 in scale.
void fill_invertible_matrices(Choices& choices, Call& call, int reach);

/// For `adjust_plain_values`: adds enough to each diagonal that the matrices are well conditioned.
void strengthen_diagonals(Call& call);

// For operators on symmetric matrices, whose attributes start with `upper` and `mirrored`.

/// Scales each matrix within 2^reach, and puts NaN in the triangle that must not be read.
void fill_symmetric_matrices(Choices& choices, Call& call, int reach,
                             const std::function<DrawnMatrix(Choices&, int64_t order)>& draw);
/// For `adjust_plain_values`.
void mirror_matrices(Call& call);
bool reads_upper_triangle(const Call& call);
/// The matrix that one triangle stands for. Empty if it is `mirrored` and the two differ.
std::optional<Matrix> symmetric_input(const Inspection& it);

}  // namespace opfuzz
