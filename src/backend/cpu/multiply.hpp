#pragma once

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/vector.hpp"
#include "device/buffer.hpp"

// A GEMM on operands that the load has already packed, which BLAS would pack again on every call.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' attributes.
namespace tercet::cpu {

constexpr int left_sliver = cpu_granule;
constexpr int right_sliver = left_sliver * left_sliver;

/// The part of a product that stays in registers: `Rows` vectors by `Slivers` slivers of L.
template <class Real, int Lanes, int Rows, int Slivers>
[[gnu::always_inline]] inline void multiply_in_registers(const Gemm& gemm, const Real* right,
                                                         const Real* left, Index left_stride,
                                                         Real* product) {
  constexpr int columns = Slivers * left_sliver;
  const Index depth = gemm.depth;
  const Index stride = gemm.rows;
  Vector<Real, Lanes> sum[columns][Rows] = {};
#pragma GCC unroll 16
  for (int column = 0; column < columns; ++column) {
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row)
      __builtin_prefetch(product + column * stride + row * Lanes, 1);
  }
#pragma GCC unroll 2
  for (Index kappa = 0; kappa < depth; ++kappa, right += right_sliver, left += left_sliver) {
    Vector<Real, Lanes> r[Rows];
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) r[row] = vector_at<Lanes>(right + row * Lanes);
#pragma GCC unroll 16
    for (int column = 0; column < columns; ++column) {
      const Real l = left[column / left_sliver * left_stride + column % left_sliver];
#pragma GCC unroll 4
      for (int row = 0; row < Rows; ++row) sum[column][row] += r[row] * l;
    }
  }
#pragma GCC unroll 16
  for (int column = 0; column < columns; ++column) {
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      store<Lanes>(product + column * stride + row * Lanes, sum[column][row]);
    }
  }
}

/// One stripe of rows, from `column` on: `Slivers` slivers at a time, then fewer for the rest.
template <class Real, int Lanes, int Rows, int Slivers>
[[gnu::always_inline]] inline void multiply_stripe(const Gemm& gemm, const Real* right,
                                                   const Real* left, Index left_depth,
                                                   Real* product, Index column) {
  constexpr int width = Slivers * left_sliver;
  for (; column + width <= gemm.columns; column += width) {
    multiply_in_registers<Real, Lanes, Rows, Slivers>(gemm, right, left + column * left_depth,
                                                      left_sliver * left_depth,
                                                      product + column * gemm.rows);
  }
  if constexpr (Slivers > 1) {
    multiply_stripe<Real, Lanes, Rows, Slivers / 2>(gemm, right, left, left_depth, product, column);
  }
}

template <class Real, int Lanes, int Rows, int Slivers>
[[gnu::always_inline]] inline void multiply(const Gemm& gemm, std::byte* pool, Real* products) {
  const Real* right = elements_at<Real>(pool, gemm.right);
  const Real* left = elements_at<Real>(pool, gemm.left);
  Real* product = products + gemm.product / Index{sizeof(Real)};
  for (Index row = 0; row < gemm.rows; row += Index{Rows} * Lanes) {
    const Real* stripe = right + (row - row % right_sliver) * gemm.depth + row % right_sliver;
    multiply_stripe<Real, Lanes, Rows, Slivers>(gemm, stripe, left, gemm.left_depth, product + row,
                                                0);
  }
}

}  // namespace tercet::cpu
// NOLINTEND(modernize-avoid-c-arrays)
