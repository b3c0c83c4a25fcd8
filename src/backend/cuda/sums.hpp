#pragma once

#include <cub/block/block_reduce.cuh>

#include "backend/cuda/kernels.hpp"

namespace tercet::cuda {

/// Adds every thread's `value` to `total`, in an order that is the same in every run.
template <int BlockSize>
__device__ void add_up(double value, PartialSums& sums, double& total) {
  using Reduce = cub::BlockReduce<double, BlockSize>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ bool is_last;
  value = Reduce(storage).Sum(value);
  if (threadIdx.x == 0) {
    sums.of_block[blockIdx.x] = value;
    __threadfence();
    is_last = atomicInc(&sums.blocks_done, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  value = 0;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += BlockSize) {
    value += __ldcg(&sums.of_block[block]);
  }
  value = Reduce(storage).Sum(value);
  if (threadIdx.x == 0) total += value;
}

}  // namespace tercet::cuda
