#pragma once

// Winograd's F(m x m, 3 x 3), with the transforms of Lavin and Gray.

#include "convolution.h"

namespace shipped {

template <size_t Rows, size_t Columns = Rows>
using Tile = std::array<std::array<float, Columns>, Rows>;

template <size_t M>
struct Transforms {
  Tile<M + 2> input;
  Tile<M + 2, 3> filter;
  Tile<M, M + 2> output;
};

inline constexpr Transforms<2> kWinograd2{
    .input = {{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}},
    .filter = {{{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}}},
    .output = {{{1, 1, 1, 0}, {0, 1, -1, -1}}}};

inline constexpr Transforms<4> kWinograd4{
    .input = {{{4, 0, -5, 0, 1, 0},
               {0, -4, -4, 1, 1, 0},
               {0, 4, -4, -1, 1, 0},
               {0, -2, -1, 2, 1, 0},
               {0, 2, -1, -2, 1, 0},
               {0, 4, 0, -5, 0, 1}}},
    .filter = {{{0.25F, 0, 0},
                {-1 / 6.0F, -1 / 6.0F, -1 / 6.0F},
                {-1 / 6.0F, 1 / 6.0F, -1 / 6.0F},
                {1 / 24.0F, 1 / 12.0F, 1 / 6.0F},
                {1 / 24.0F, -1 / 12.0F, 1 / 6.0F},
                {0, 0, 1}}},
    .output = {
        {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}}};

/// a b^T
template <size_t Rows, size_t Columns, size_t Terms>
Tile<Rows, Columns> times_transposed(const Tile<Rows, Terms>& a, const Tile<Columns, Terms>& b) {
  Tile<Rows, Columns> result{};
  for (size_t i = 0; i < Rows; ++i) {
    for (size_t j = 0; j < Columns; ++j) {
      for (size_t t = 0; t < Terms; ++t) result[i][j] += a[i][t] * b[j][t];
    }
  }
  return result;
}

/// t x t^T
template <size_t To, size_t From>
Tile<To> transformed(const Tile<To, From>& t, const Tile<From>& x) {
  return times_transposed(t, times_transposed(t, x));
}

/// The corner of a plane that has `rows` and `columns` left, with zeros past them.
template <size_t Size>
Tile<Size> tile_at(const float* corner, int64_t pitch, int64_t rows, int64_t columns) {
  Tile<Size> tile{};
  for (int64_t i = 0; i < std::min<int64_t>(Size, rows); ++i)
    std::copy_n(corner + i * pitch, std::min<int64_t>(Size, columns), tile[i].begin());
  return tile;
}

/// The sum over the channels of the tiles' element-wise products.
template <size_t Size>
Tile<Size> sum_of_products(const Tile<Size>* a, const Tile<Size>* b, int64_t channels) {
  Tile<Size> sums{};
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (size_t i = 0; i < Size; ++i) {
      for (size_t j = 0; j < Size; ++j) sums[i][j] += a[channel][i][j] * b[channel][i][j];
    }
  }
  return sums;
}

template <size_t M>
void winograd(const Convolution& c, const Transforms<M>& transforms) {
  constexpr int64_t kStep = M;
  std::vector<Tile<M + 2>> filters(c.filters * c.channels);
  for (size_t i = 0; i < filters.size(); ++i)
    filters[i] = transformed(transforms.filter, tile_at<3>(c.weights + 9 * i, 3, 3, 3));
  std::vector<Tile<M + 2>> inputs(c.channels);
  for (int64_t top = 0; top < c.rows; top += kStep) {
    for (int64_t left = 0; left < c.columns; left += kStep) {
      for (int64_t channel = 0; channel < c.channels; ++channel) {
        const float* corner = c.x + (channel * c.height + top) * c.width + left;
        inputs[channel] = transformed(
            transforms.input, tile_at<M + 2>(corner, c.width, c.height - top, c.width - left));
      }
      for (int64_t filter = 0; filter < c.filters; ++filter) {
        const Tile<M> tile = transformed(
            transforms.output,
            sum_of_products(filters.data() + filter * c.channels, inputs.data(), c.channels));
        for (int64_t i = 0; i < std::min(kStep, c.rows - top); ++i) {
          std::copy_n(tile[i].begin(), std::min(kStep, c.columns - left),
                      c.y + (filter * c.rows + top + i) * c.columns + left);
        }
      }
    }
  }
}

inline void winograd_2(const Convolution& c) { winograd(c, kWinograd2); }
inline void winograd_4(const Convolution& c) { winograd(c, kWinograd4); }

}  // namespace shipped
