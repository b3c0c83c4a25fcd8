#include <algorithm>

#include "backend/cuda/fragment.hpp"
#include "backend/cuda/runtime.hpp"
#include "backend/cuda/sums.hpp"

namespace tercet::cuda {
namespace {

constexpr int side = gpu_granule;
constexpr int points = side * side * side;
constexpr int block_size = 128;
constexpr int threads_per_cube = points / 8;

template <class Element>
struct alignas(2 * sizeof(Element)) Neighbours {
  Element first, second;
};

/// A thread takes 2³ points of a cube, so that it finds neighbours in every order of (a,b,c).
template <Form F, class Element>
__global__ void __launch_bounds__(block_size, 4)
    keep_kernel(const __grid_constant__ Subtask subtask, const Element* __restrict__ products,
                Element* __restrict__ first, Index no) {
  const KeptW<F, side, Element> kept{first, no};
  using Real = RealOf<Element>;
  using Two = Neighbours<Element>;
  const unsigned item =
      blockIdx.x * (block_size / threads_per_cube) + threadIdx.x / threads_per_cube;
  const unsigned cubes = subtask.cubes.count();
  if (item >= cubes * subtask.occupied.count()) return;
  const Triple cube = subtask.cubes.at(item % cubes);
  const Triple ijk = subtask.orbitals_at<F>(item / cubes);
  const int lane = threadIdx.x % threads_per_cube;
  const Triple corner{lane % 4 * 2, lane / 4 % 4 * 2, lane / 16 * 2};

  std::array<Real, 8> w{};  // At 4c + 2b + a.
#pragma unroll 1
  for (int n = 0; n < order_count(F); ++n) {
#pragma unroll
    for (int column = 0; column < order_count(F); ++column) {
      const int v = virtual_order(F, column);
      const auto sign = static_cast<Real>(sign_of_term(F, n, column));
      const Term& term = subtask.terms[n][column];
      const unsigned patch = term.first_patch(cube, subtask.steps<F>(ijk, n));
      const auto [p, q, r] = arranged(corner, v);
#pragma unroll
      for (int line = 0; line < 4; ++line) {
        const Two two = *reinterpret_cast<const Two*>(
            products + Index{patch + (p + line / 2) * term.stride} * (side * side) +
            (r + line % 2) * side + q);
        const int point = (line / 2 << order(v, 0)) + (line % 2 << order(v, 2));
        w[point] += sign * static_cast<Real>(two.first);
        w[point + (1 << order(v, 1))] += sign * static_cast<Real>(two.second);
      }
    }
    if (F == Form::antisymmetric && n < 2) continue;
    kept.for_each_place(item % cubes, subtask.among_all(ijk), n, [&](Element* place, Real sign) {
#pragma unroll
      for (int line = 0; line < 4; ++line) {
        *reinterpret_cast<Two*>(
            place + ((corner[2] + line / 2) * side + corner[1] + line % 2) * side + corner[0]) = {
            static_cast<Element>(sign * w[2 * line]), static_cast<Element>(sign * w[2 * line + 1])};
      }
    });
    w = {};
  }
}

struct OneLane {
  static constexpr int granule = side;
  static constexpr int count = 1;

  template <class Visit>
  static constexpr void for_each(const Visit& visit) {
    visit(0);
  }
  __host__ __device__ static double inverse_root(double x) { return rsqrt(x); }
  __host__ __device__ static float inverse_root(float x) { return rsqrtf(x); }
};

/// A thread takes one point and one pair. All pairs of some points run together, so that the second
/// and third to read an element of W may find it in L2.
template <Form F, int Width, class Element>
__global__ void __launch_bounds__(block_size, Width == 1 ? 4 : 2)
    share_kernel(const __grid_constant__ FragmentPass<Element> pass, PartialSums* sums,
                 double* total, double* total_gross) {
  constexpr unsigned parts = points / block_size;
  const unsigned pairs = pass.pairs();
  double energy = 0;
  double gross = 0;
  for (unsigned item = blockIdx.x; item < pass.strip.cubes.count() * parts * pairs;
       item += gridDim.x) {
    const int point = item / pairs % parts * block_size + threadIdx.x;
    PairShare<F, Width, OneLane, Element>(pass, item / pairs / parts,
                                          {point % side, point / side % side, point / side / side},
                                          item % pairs)
        .add_to(energy, gross);
  }
  add_up<block_size>(energy, sums[0], *total);
  if constexpr (has_gross<F, RealOf<Element>>) {
    __syncthreads();  // The two sums use the same shared memory.
    add_up<block_size>(gross, sums[1], *total_gross);
  }
}

}  // namespace

template <class Element>
void launch_keep_w(Form form, const Subtask& subtask, const Element* products, Element* kept,
                   Index no, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(ceil_div(
      Index{subtask.cubes.count()} * subtask.occupied.count() * threads_per_cube, block_size));
  const auto kernel = form == Form::closed_shell ? keep_kernel<Form::closed_shell, Element>
                                                 : keep_kernel<Form::antisymmetric, Element>;
  kernel<<<blocks, block_size, 0, stream>>>(subtask, products, kept, no);
  check(cudaGetLastError());
}

template <class Element>
void launch_share(Form form, const FragmentPass<Element>& pass, PartialSums* sums, double* energy,
                  double* gross, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(
      std::min<Index>(Index{pass.strip.cubes.count()} * pass.pairs() * (points / block_size),
                      PartialSums::capacity));
  pass.dispatch(form, [&]<Form F, int Width>() {
    share_kernel<F, Width><<<blocks, block_size, 0, stream>>>(pass, sums, energy, gross);
  });
  check(cudaGetLastError());
}

template void launch_keep_w(Form, const Subtask&, const double*, double*, Index, cudaStream_t);
template void launch_keep_w(Form, const Subtask&, const __half*, __half*, Index, cudaStream_t);
template void launch_share(Form, const FragmentPass<double>&, PartialSums*, double*, double*,
                           cudaStream_t);
template void launch_share(Form, const FragmentPass<__half>&, PartialSums*, double*, double*,
                           cudaStream_t);

}  // namespace tercet::cuda
