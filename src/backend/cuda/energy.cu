// The energy pass. docs/method.md derives the sums over the orders of ijk.
//
// 64 threads take a cube of 8³ virtuals for one i ≥ j ≥ k, and each of them 2³ of its points. A
// thread then finds neighbouring pairs in all six orders of (a,b,c), so it reads whole sectors and
// transposes in its registers, with no shared memory and no barrier.
#include <algorithm>

#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"
#include "backend/cuda/sums.hpp"

namespace tercet::cuda {
namespace {

constexpr int side = gpu_granule;
constexpr int threads_per_cube = 64;
constexpr int cubes_per_block = 2;
constexpr int block_size = threads_per_cube * cubes_per_block;

template <class Real>
using Two = std::array<Real, 2>;
/// A thread's values, at 4c + 2b + a.
template <class Real>
using Eight = std::array<Real, 8>;

__device__ Two<double> load_two(const double* memory) {
  const double2 two = __ldg(reinterpret_cast<const double2*>(memory));
  return {two.x, two.y};
}
__device__ Two<float> load_two(const float* memory) {
  const float2 two = __ldg(reinterpret_cast<const float2*>(memory));
  return {two.x, two.y};
}
__device__ Two<float> load_two(const __half* memory) {
  const float2 two = __half22float2(__ldg(reinterpret_cast<const __half2*>(memory)));
  return {two.x, two.y};
}

__device__ double divide(double x, double y) { return x / y; }
__device__ float divide(float x, float y) { return __fdividef(x, y); }

/// What one thread works on.
struct Points {
  Triple cube;
  Triple corner;  ///< Of its 2³ points in the cube.
  Triple ijk;
  int plane;
  Triple virtuals;  ///< These two count from the first of all.
  Triple orbitals;
};

/// Adds row `n` of W's terms.
template <Form F, class Element>
__device__ __forceinline__ void gather(Eight<RealOf<Element>>& w, const Subtask& subtask,
                                       const Element* plane, const Points& at, int n) {
  const Triple steps = subtask.steps<F>(at.ijk, n);
#pragma unroll
  for (int column = 0; column < order_count(F); ++column) {
    const int v = virtual_order(F, column);
    const auto sign = static_cast<RealOf<Element>>(sign_of_term(F, n, column));
    const Term& term = subtask.terms[n][column];
    const Triple corner = arranged(at.corner, v);
    const unsigned patch = term.first_patch(at.cube, steps) + corner[0] * term.stride;
    const Element* in_patch = plane + (corner[2] * side + corner[1]);
#pragma unroll
    for (int line = 0; line < 4; ++line) {
      const int p = line / 2;
      const int r = line % 2;
      const auto two =
          load_two(in_patch + Index{patch + p * term.stride} * (side * side) + r * side);
      const int point = (p << order(v, 0)) + (r << order(v, 2));
      w[point] += sign * two[0];
      w[point + (1 << order(v, 1))] += sign * two[1];
    }
  }
}

/// Has the patches of row `n` brought into L2. In FP16 a thread's own loads keep too few bytes in
/// flight; in FP64 this only does harm.
template <Form F, class Element>
__device__ __forceinline__ void prefetch(const Subtask& subtask, const Element* plane,
                                         const Points& at, int n) {
  const int lane = threadIdx.x % threads_per_cube;
  if (sizeof(Element) > 2 || lane >= order_count(F) * side || n >= order_count(F)) return;
  const Term& term = subtask.terms[n][lane / side];
  const Index patch =
      term.first_patch(at.cube, subtask.steps<F>(at.ijk, n)) + lane % side * term.stride;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(plane + patch * (side * side)));
}

/// Adds row `n` of Z − W. A closed shell's `orbitals` come in the row's order already.
template <Form F, int Terms, class Element>
__device__ __forceinline__ void add_singles(Eight<RealOf<Element>>& z,
                                            const EnergyPass<Element>& pass, const Points& at,
                                            const Triple& orbitals, int n) {
#pragma unroll
  for (int term = 0; term < Terms; ++term) {
#pragma unroll
    for (int p = 0; p < 3; ++p) {
      const int b = p == 0 ? 1 : 0;
      const int c = p == 2 ? 1 : 2;
      const Triple places = singles_places(F, F == Form::closed_shell ? 0 : n, p);
      const auto sign = static_cast<RealOf<Element>>(sign_of_term(F, n, p));
      const auto t = load_two(pass.orbitals + pass.table.coefficient(at.plane, term, at.virtuals[p],
                                                                     orbitals[places[0]]));
      const Element* pair = reinterpret_cast<const Element*>(pass.pool + pass.subtask.pair[p]) +
                            pass.subtask.template pair_patch<side>(
                                at.cube, n, p, orbitals[places[1]], orbitals[places[2]], term) +
                            (at.corner[c] * side + at.corner[b]);
      const std::array v{load_two(pair), load_two(pair + side)};
#pragma unroll
      for (int point = 0; point < 8; ++point) {
        z[point] += sign * t[point >> p & 1] * v[point >> c & 1][point >> b & 1];
      }
    }
  }
}

/// These two give what their form divides by D. `dots` gains Σ conj(W) Z.
template <int Terms, class Element>
__device__ __forceinline__ Eight<RealOf<Element>> closed_shell_numerators(
    const EnergyPass<Element>& pass, const Element* ket, const Element* bra, const Points& at,
    RealOf<Element>& dots) {
  using Real = RealOf<Element>;
  constexpr Form form = Form::closed_shell;
  Eight<Real> dot{};
  Two<Eight<Real>> w_sum{};  // Over the even and the odd orders.
  Two<Eight<Real>> z_sum{};
#pragma unroll
  for (int parity = 0; parity < 2; ++parity) {
    Triple in_order = arranged(at.orbitals, 3 * parity);
    // Unrolled, this loop would have the compiler hold all 36 addresses, and spill.
#pragma unroll 1
    for (int o = 3 * parity; o < 3 * parity + 3; ++o) {
      prefetch<form>(pass.subtask, ket, at, o + 1);
      Eight<Real> w{};
      gather<form>(w, pass.subtask, ket, at, o);
      Eight<Real> z = w;
      add_singles<form, Terms>(z, pass, at, in_order, o);
      if (pass.channel != 0) {
        w = {};
        gather<form>(w, pass.subtask, bra, at, o);
      }
#pragma unroll
      for (int point = 0; point < 8; ++point) {
        dot[point] += w[point] * z[point];
        w_sum[parity][point] += w[point];
        z_sum[parity][point] += z[point];
      }
      in_order = arranged(in_order, 1 + parity);  // The next order of this parity is a rotation.
    }
  }
#pragma unroll
  for (int point = 0; point < 8; ++point) {
    dots += dot[point];
    const Real z_even = z_sum[0][point];
    const Real z_odd = z_sum[1][point];
    dot[point] = 3 * dot[point] + w_sum[0][point] * (z_even - 2 * z_odd) +
                 w_sum[1][point] * (z_odd - 2 * z_even);
  }
  return dot;
}

template <int Terms, class Element>
__device__ __forceinline__ Eight<RealOf<Element>> antisymmetric_numerators(
    const EnergyPass<Element>& pass, const Element* ket, const Element* bra, const Points& at) {
  constexpr Form form = Form::antisymmetric;
  Eight<RealOf<Element>> w{};
#pragma unroll
  for (int n = 0; n < 3; ++n) gather<form>(w, pass.subtask, ket, at, n);
  Eight<RealOf<Element>> z = w;
#pragma unroll
  for (int n = 0; n < 3; ++n) add_singles<form, Terms>(z, pass, at, at.orbitals, n);
  if (pass.channel != 0) {
    w = {};
#pragma unroll
    for (int n = 0; n < 3; ++n) gather<form>(w, pass.subtask, bra, at, n);
  }
#pragma unroll
  for (int point = 0; point < 8; ++point) w[point] *= z[point];
  return w;
}

template <Form F, int Terms, class Element>
__device__ __forceinline__ double energy_of(const EnergyPass<Element>& pass, Points at,
                                            RealOf<Element>& gross) {
  using Real = RealOf<Element>;
  const Subtask& subtask = pass.subtask;
  Real eps_ijk = 0;
#pragma unroll
  for (int n = 0; n < 3; ++n) {
    at.virtuals[n] = subtask.first_virtual[n] + at.cube[n] * side + at.corner[n];
    at.orbitals[n] = subtask.first_occupied[n] + at.ijk[n];
    eps_ijk += __ldg(pass.orbitals + pass.table.eps_h(at.orbitals[n]));
  }
  const Element* ket = pass.products + at.plane * subtask.plane_size;
  const Element* bra = ket + pass.table.planes * subtask.plane_size;
  Eight<Real> numerators;
  Real dots = 0;
  if constexpr (F == Form::closed_shell) {
    numerators = closed_shell_numerators<Terms>(pass, ket, bra, at, dots);
  } else {
    numerators = antisymmetric_numerators<Terms>(pass, ket, bra, at);
  }

  const Real* eps_p = pass.orbitals + pass.table.eps_p(0);
  const std::array eps{load_two(eps_p + at.virtuals[0]), load_two(eps_p + at.virtuals[1]),
                       load_two(eps_p + at.virtuals[2])};
  Real sum = 0;
#pragma unroll
  for (int point = 0; point < 8; ++point) {
    sum += divide(numerators[point],
                  eps_ijk - eps[0][point & 1] - eps[1][point >> 1 & 1] - eps[2][point >> 2]);
  }
  const double weight = subtask.weight<F>(at.cube, at.ijk);
  if constexpr (has_gross<F, Real>) {
    gross += static_cast<Real>(weight) *
             fabsf(divide(dots, eps_ijk - eps[0][0] - eps[1][0] - eps[2][0]));
  }
  return weight * sum;
}

template <class Element>
constexpr int blocks_per_multiprocessor = std::is_same_v<Element, double> ? 2 : 3;

template <class Element, Form F, int Terms>
__global__ void __launch_bounds__(block_size, blocks_per_multiprocessor<Element>)
    energy_kernel(const __grid_constant__ EnergyPass<Element> pass) {
  const unsigned cubes = pass.subtask.cubes.count();
  const unsigned items = cubes * pass.subtask.occupied.count();
  const int lane = threadIdx.x % threads_per_cube;
  Points at;
  at.corner = {lane % 4 * 2, lane / 4 % 4 * 2, lane / 16 * 2};
  double energy = 0;
  RealOf<Element> gross = 0;
  for (unsigned item = blockIdx.x * cubes_per_block + threadIdx.x / threads_per_cube; item < items;
       item += gridDim.x * cubes_per_block) {
    at.cube = pass.subtask.cubes.at(item % cubes);
    at.ijk = pass.subtask.template orbitals_at<F>(item / cubes);
#pragma unroll 1
    for (at.plane = 0; at.plane < pass.table.planes; ++at.plane) {
      energy += energy_of<F, Terms>(pass, at, gross);
    }
  }
  add_up<block_size>(energy, pass.sums[0], *pass.energy);
  if constexpr (has_gross<F, RealOf<Element>>) {
    __syncthreads();  // The two sums use the same shared memory.
    add_up<block_size>(3 * gross, pass.sums[1], *pass.gross);
  }
}

template <class Element, Form F>
auto kernel_for(int terms) {
  if (terms == 0) return energy_kernel<Element, F, 0>;
  if (terms == 1) return energy_kernel<Element, F, 1>;
  return terms == 2 ? energy_kernel<Element, F, 2> : energy_kernel<Element, F, 4>;
}

}  // namespace

template <class Element>
void launch_energy(Form form, int terms, const EnergyPass<Element>& pass, int multiprocessors,
                   cudaStream_t stream) {
  const Index items = Index{pass.subtask.cubes.count()} * pass.subtask.occupied.count();
  // Blocks that stay, and stride over the items, beat a block for each.
  const auto blocks = static_cast<unsigned>(std::min<Index>(
      {ceil_div(items, cubes_per_block), multiprocessors * 6, PartialSums::capacity}));
  const auto kernel = form == Form::closed_shell ? kernel_for<Element, Form::closed_shell>(terms)
                                                 : kernel_for<Element, Form::antisymmetric>(terms);
  kernel<<<blocks, block_size, 0, stream>>>(pass);
  check(cudaGetLastError());
}

template void launch_energy(Form, int, const EnergyPass<double>&, int, cudaStream_t);
template void launch_energy(Form, int, const EnergyPass<__half>&, int, cudaStream_t);

}  // namespace tercet::cuda
