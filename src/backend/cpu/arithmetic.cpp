#include "backend/cpu/arithmetic.hpp"

#include <omp.h>

#include <algorithm>
#include <vector>

#include "backend/cpu/multiply.hpp"
#include "base/blas.hpp"
#include "base/vector_clones.hpp"

namespace tercet::cpu {
namespace {

constexpr Index worth_threads = Index{1} << 15;

template <Write write, class To, class From>
TERCET_ALL_VECTOR_CLONES void write_patch(const Reorder& box, const Reorder::Patch& patch) {
  constexpr From one = 1;
  const double factor = box.factor;
  const auto write_row = [&](To * to, Index to_step, const From* from, Index from_step)
      __attribute__((always_inline)) {
#pragma omp simd
    for (Index n = 0; n < patch.width; ++n) {
      const auto value = static_cast<To>(factor * from[n * from_step]);
      if constexpr (write == Write::assign) to[n * to_step] = value;
      if constexpr (write == Write::add) to[n * to_step] += value;
      if constexpr (write == Write::divide) to[n * to_step] /= value;
    }
  };
  for (Index row = 0; row < patch.height; ++row) {
    To* to = static_cast<To*>(box.to) + patch.to + row * box.to_stride[1];
    if (box.from == nullptr) {
      write_row(to, box.to_stride[0], &one, 0);
      continue;
    }
    const From* from = static_cast<const From*>(box.from) + patch.from + row * box.from_stride[1];
    const bool is_dense = box.to_stride[0] == 1 && box.from_stride[0] == 1;
    is_dense ? write_row(to, 1, from, 1)
             : write_row(to, box.to_stride[0], from, box.from_stride[0]);
  }
}

template <class To, class From>
void write_patch_as(const Reorder& box, const Reorder::Patch& patch) {
  if (box.write == Write::assign) return write_patch<Write::assign, To, From>(box, patch);
  if (box.write == Write::add) return write_patch<Write::add, To, From>(box, patch);
  write_patch<Write::divide, To, From>(box, patch);
}

Index bands_of(const Product& product) { return product.flop() > 1e6 ? omp_get_max_threads() : 1; }

/// Each thread takes a band of the longer side. The library's own threads would fight with them.
template <class Real>
void multiply_as(const Product& product) {
  const Index bands = bands_of(product);
  const bool by_rows = product.rows > product.columns;
  const Index length = by_rows ? product.rows : product.columns;
  const auto from = [](const Product::Matrix& matrix, Index row, Index column) {
    if (matrix.transposed) std::swap(row, column);
    return static_cast<Real*>(matrix.data) + row + column * matrix.stride;
  };
  const blas::Threads one_each(1);
#pragma omp parallel for if (bands > 1)
  for (Index band = 0; band < bands; ++band) {
    const Index first = length * band / bands;
    const Index count = length * (band + 1) / bands - first;
    const Index row = by_rows ? first : 0;
    const Index column = first - row;
    if (count == 0) continue;
    blas::gemm<Real>(
        by_rows ? count : product.rows, by_rows ? product.columns : count, product.depth,
        static_cast<Real>(product.factor),
        {from(product.left, row, 0), product.left.stride, product.left.transposed},
        {from(product.right, 0, column), product.right.stride, product.right.transposed},
        product.adds ? 1 : 0, from(product.result, row, column), product.result.stride);
  }
}

/// Whether it is shaped like a product of (T). BLAS clears a result and then adds to it, which at
/// so small a depth costs more than to pack the operands for the loop's kernel.
bool suits_slivers(const Product& x) {
  return !x.adds && !x.is_low && x.factor == 1 && !x.left.transposed && x.right.transposed &&
         x.rows % right_sliver == 0 && x.columns % left_sliver == 0 && x.result.stride == x.rows &&
         x.depth <= 256 && (x.rows + x.columns) * x.depth <= MiB;
}

Reorder into_slivers(double* to, const Product::Matrix& matrix, Index lines, Index depth,
                     int sliver) {
  const auto at = [&](Index line, Index kappa) {
    return Packing::in_slivers_of(sliver, line, kappa, depth);
  };
  return {to,
          matrix.data,
          {at(1, 0), at(0, 1), at(sliver, 0)},
          {1, matrix.stride, sliver},
          {sliver, narrow(depth), narrow(lines / sliver), 1}};
}

void multiply_in_slivers(const Product& x, const KernelsIn<double>& kernels) {
  static thread_local std::vector<double> room;  // Outside the pool, like the buffers of BLAS.
  room.resize(std::max(std::ssize(room), (x.rows + x.columns) * x.depth));
  double* const packed = room.data();
  reorder(std::array{
      into_slivers(packed, x.left, x.rows, x.depth, right_sliver),
      into_slivers(packed + x.rows * x.depth, x.right, x.columns, x.depth, left_sliver)});
  const Index bands = bands_of(x);
#pragma omp parallel for if (bands > 1)
  for (Index band = 0; band < bands; ++band) {
    const Index first = x.columns / left_sliver * band / bands * left_sliver;
    const Index end = x.columns / left_sliver * (band + 1) / bands * left_sliver;
    constexpr Index bytes = sizeof(double);
    kernels.multiply({x.rows, end - first, x.depth, x.depth, 0, (x.rows + first) * x.depth * bytes,
                      first * x.rows * bytes},
                     reinterpret_cast<std::byte*>(packed), static_cast<double*>(x.result.data));
  }
}

}  // namespace

void reorder(std::span<const Reorder> boxes) {
  std::vector<Reorder> sorted(boxes.size());
  std::vector<Index> ends(boxes.size());
  Index patches = 0;
  Index elements = 0;
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    const auto [p, q, r, s] = (sorted[n] = boxes[n].sorted()).extent;
    ends[n] = patches += sorted[n].patches();
    elements += Index{p} * q * r * s;
  }
#pragma omp parallel for schedule(static, 16) if (elements > worth_threads)
  for (Index number = 0; number < patches; ++number) {
    const auto n = std::ranges::upper_bound(ends, number) - ends.begin();
    const Reorder& box = sorted[n];
    const Reorder::Patch patch = box.patch(number - (n > 0 ? ends[n - 1] : 0));
    if (box.to_low) {
      (box.from_low ? write_patch_as<float, float> : write_patch_as<float, double>)(box, patch);
    } else {
      (box.from_low ? write_patch_as<double, float> : write_patch_as<double, double>)(box, patch);
    }
  }
}

void multiply(const Product& product, const KernelsIn<double>& kernels) {
  if (kernels.multiply != nullptr && suits_slivers(product))
    return multiply_in_slivers(product, kernels);
  product.is_low ? multiply_as<float>(product) : multiply_as<double>(product);
}

double dot(const double* x, const double* y, Index count) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum) if (parallel : count > worth_threads)
  for (Index n = 0; n < count; ++n) sum += x[n] * y[n];
  return sum;
}

}  // namespace tercet::cpu
