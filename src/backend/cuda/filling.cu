// The kernels that put values into slices.
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {
namespace {

constexpr int block_size = 256;

unsigned blocks_for(Index threads) { return static_cast<unsigned>(ceil_div(threads, block_size)); }

template <class Element>
__global__ void store_kernel(const Packet* packets, Index count, std::byte* pool) {
  // The packets cross the bus in whole lines, by way of shared memory.
  constexpr int words_per_packet = sizeof(Packet) / sizeof(int4);
  __shared__ int4 words[block_size * words_per_packet];
  const Index first = Index{blockIdx.x} * block_size;
  const Index here = min(count - first, Index{block_size});
  for (int word = threadIdx.x; word < here * words_per_packet; word += block_size) {
    words[word] = reinterpret_cast<const int4*>(packets + first)[word];
  }
  __syncthreads();
  if (threadIdx.x >= here) return;
  Packet packet;
  memcpy(&packet, words + threadIdx.x * words_per_packet, sizeof packet);
  if (!packet.on_host) store_packet<Element>(packet, pool);
}

template <class Element>
__global__ void round_kernel(const double* values, Index count, Element* rounded) {
  const Index n = Index{blockIdx.x} * block_size + threadIdx.x;
  if (n < count) rounded[n] = static_cast<Element>(values[n]);
}

/// A thread for each (b,c,k), and a row of blocks for each κ.
template <class Element>
__global__ void pack_kernel(const __grid_constant__ VertexWork work, const double* integrals,
                            double scale, std::byte* pool) {
  const auto b_width = static_cast<unsigned>(work.right.b_width);
  const auto c_width = static_cast<unsigned>(work.c_width);
  const unsigned line = blockIdx.x * block_size + threadIdx.x;
  const unsigned ck = line / b_width;
  if (ck >= work.c_width * work.right.occupied.length) return;
  for (Index kappa = blockIdx.y; kappa < work.right.depth * work.right.planes; kappa += gridDim.y) {
    work.pack<Element>(line % b_width, ck % c_width, ck / c_width, kappa, integrals, scale, pool);
  }
}

}  // namespace

template <class Element>
void launch_store(std::span<const Packet> packets, std::byte* pool, cudaStream_t stream) {
  if (packets.empty()) return;
  const Index count = std::ssize(packets);
  store_kernel<Element><<<blocks_for(count), block_size, 0, stream>>>(packets.data(), count, pool);
  check(cudaGetLastError());
}

template <class Element>
void launch_round(std::span<const double> values, Element* rounded, cudaStream_t stream) {
  if (values.empty()) return;
  const Index count = std::ssize(values);
  round_kernel<<<blocks_for(count), block_size, 0, stream>>>(values.data(), count, rounded);
  check(cudaGetLastError());
}

template <class Element>
void launch_pack(const VertexWork& work, const double* integrals, double scale, std::byte* pool,
                 cudaStream_t stream) {
  if (work.right.depth == 0) return;
  const dim3 grid(blocks_for(work.right.area * work.right.occupied.length),
                  static_cast<unsigned>(ceil_div(work.right.depth * work.right.planes, 4)));
  pack_kernel<Element><<<grid, block_size, 0, stream>>>(work, integrals, scale, pool);
  check(cudaGetLastError());
}

template void launch_store<double>(std::span<const Packet>, std::byte*, cudaStream_t);
template void launch_store<__half>(std::span<const Packet>, std::byte*, cudaStream_t);
template void launch_round(std::span<const double>, double*, cudaStream_t);
template void launch_round(std::span<const double>, __half*, cudaStream_t);
template void launch_pack<double>(const VertexWork&, const double*, double, std::byte*,
                                  cudaStream_t);
template void launch_pack<__half>(const VertexWork&, const double*, double, std::byte*,
                                  cudaStream_t);

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, store_kernel<double>));
}

}  // namespace tercet::cuda
