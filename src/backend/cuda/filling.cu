// The kernels that put values into slices.
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {
namespace {

constexpr int block_size = 256;

unsigned blocks_for(Index threads) { return static_cast<unsigned>(ceil_div(threads, block_size)); }

template <class Element>
__global__ void store_kernel(const Run* runs, Index count, std::byte* pool) {
  // The runs cross the bus in whole lines, by way of shared memory.
  constexpr int words_per_run = sizeof(Run) / sizeof(int4);
  __shared__ int4 words[block_size * words_per_run];
  const Index first = Index{blockIdx.x} * block_size;
  const Index here = min(count - first, Index{block_size});
  for (int word = threadIdx.x; word < here * words_per_run; word += block_size) {
    words[word] = reinterpret_cast<const int4*>(runs + first)[word];
  }
  __syncthreads();
  if (threadIdx.x >= here) return;
  Run run;
  memcpy(&run, words + threadIdx.x * words_per_run, sizeof run);
  if (!run.on_host) store_run<Element>(run, pool);
}

/// A thread for each (b,c,k), and a row of blocks for each κ.
template <class Element>
__global__ void pack_kernel(const __grid_constant__ VertexWork work, const double* integrals,
                            double scale, std::byte* pool) {
  const auto b_width = static_cast<unsigned>(work.layout.width(work.make.b_tile));
  const auto c_width = static_cast<unsigned>(work.layout.width(work.make.c_tile));
  const unsigned line = blockIdx.x * block_size + threadIdx.x;
  const unsigned ck = line / b_width;
  if (ck >= work.columns) return;
  for (Index kappa = blockIdx.y; kappa < work.layout.right_depth; kappa += gridDim.y) {
    work.pack<Element>(line % b_width, ck % c_width, ck / c_width, kappa, integrals, scale, pool);
  }
}

}  // namespace

template <class Element>
void launch_store(std::span<const Run> runs, std::byte* pool, cudaStream_t stream) {
  if (runs.empty()) return;
  const Index count = std::ssize(runs);
  store_kernel<Element><<<blocks_for(count), block_size, 0, stream>>>(runs.data(), count, pool);
  check(cudaGetLastError());
}

template <class Element>
void launch_pack(const VertexWork& work, const double* integrals, double scale, std::byte* pool,
                 cudaStream_t stream) {
  const dim3 grid(blocks_for(work.layout.width(work.make.b_tile) * work.columns),
                  static_cast<unsigned>(ceil_div(work.layout.right_depth, 4)));
  pack_kernel<Element><<<grid, block_size, 0, stream>>>(work, integrals, scale, pool);
  check(cudaGetLastError());
}

template void launch_store<double>(std::span<const Run>, std::byte*, cudaStream_t);
template void launch_store<__half>(std::span<const Run>, std::byte*, cudaStream_t);
template void launch_pack<double>(const VertexWork&, const double*, double, std::byte*,
                                  cudaStream_t);
template void launch_pack<__half>(const VertexWork&, const double*, double, std::byte*,
                                  cudaStream_t);

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, store_kernel<double>));
}

}  // namespace tercet::cuda
