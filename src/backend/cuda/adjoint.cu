#include "backend/adjoint_pass.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {
namespace {

/// A thread for each point of a cube.
struct Block {
  static constexpr int side = gpu_granule;
  using Lanes = double;
  static constexpr int size = side * side * side;
  __device__ static int first() { return static_cast<int>(threadIdx.x % size); }
  __device__ static void wait() { __syncthreads(); }
  __device__ static void expect(const double* /*values*/) {}
  __device__ static void add(double* sum, const std::array<Line<double>, 1>& lines) {
    if (const double value = lines[0][0]; value != 0) atomicAdd(sum, value);
  }
};

template <Form F>
__global__ void __launch_bounds__(Block::size, 2)
    adjoint_kernel(const __grid_constant__ AdjointPass pass) {
  extern __shared__ double memory[];
  reinterpret_cast<AdjointCube<F, Block>*>(memory)->run(pass, blockIdx.x);
}

template <Form F>
void launch(const AdjointPass& pass, cudaStream_t stream) {
  constexpr int bytes = sizeof(AdjointCube<F, Block>);
  static_assert(bytes <= 64 * 1024, "A block of sm_75 has no more shared memory");
  check(
      cudaFuncSetAttribute(adjoint_kernel<F>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  adjoint_kernel<F><<<narrow(pass.items()), Block::size, bytes, stream>>>(pass);
  check(cudaGetLastError());
}

}  // namespace

void launch_adjoint(const AdjointPass& pass, cudaStream_t stream) {
  (pass.form == Form::closed_shell ? launch<Form::closed_shell>
                                   : launch<Form::antisymmetric>)(pass, stream);
}

}  // namespace tercet::cuda
