#include "backend/gpu_array.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "backend/cuda/context.hpp"
#include "backend/cuda/runtime.hpp"

namespace tercet {
namespace {

using cuda::check;
using Word = std::uint32_t;  // Every element is a whole number of these.

constexpr Index words_at_once = MiB;
constexpr int block_size = 256;

__global__ void gather_kernel(const Word* first, Axes extent, Axes stride, int width, Index begin,
                              Index count, Word* out) {
  const Index n = Index{blockIdx.x} * block_size + threadIdx.x;
  if (n >= count) return;
  Index rest = (begin + n) / width;
  Index element = 0;
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    element += rest % extent[axis] * stride[axis];
    rest /= extent[axis];
  }
  out[n] = first[element * width + (begin + n) % width];
}

/// 0 for plain host memory. The runtime's own call for this may start a context on GPU 0.
int attribute(CUpointer_attribute name, const void* data) {
  int value = 0;
  void* place = &value;
  cuda::call_driver("cuPointerGetAttributes", 1U, &name, &place,
                    reinterpret_cast<CUdeviceptr>(data));
  return value;
}

}  // namespace

Gather gather_from_gpu(const void* data, int element_bytes) {
  if (attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data) != CU_MEMORYTYPE_DEVICE) return {};
  const int gpu = attribute(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, data);
  const cuda::CurrentGpu current(gpu);
  check(cudaDeviceSynchronize());
  // The host reads that itself. A kernel would draw it onto a GPU that the pool fills.
  if (attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, data) != 0) return {};
  void* memory = nullptr;
  constexpr Index bytes = words_at_once * sizeof(Word);
  cuda::check_allocation(cudaMalloc(&memory, bytes), bytes, "device memory");
  const std::shared_ptr<Word> staging(static_cast<Word*>(memory), [gpu](Word* words) {
    const cuda::CurrentGpu holder(gpu, std::nothrow);
    cudaFree(words);
  });
  const int width = element_bytes / static_cast<int>(sizeof(Word));
  return [=](const void* first, const Axes& extent, const Axes& stride, void* out) {
    const cuda::CurrentGpu holder(gpu);
    const Index words = Box{{}, extent}.size() * width;
    for (Index done = 0; done < words; done += words_at_once) {
      const Index count = std::min(words_at_once, words - done);
      gather_kernel<<<ceil_div(count, block_size), block_size>>>(
          static_cast<const Word*>(first), extent, stride, width, done, count, staging.get());
      check(cudaGetLastError());
      check(cudaMemcpy(static_cast<Word*>(out) + done, staging.get(), count * sizeof(Word),
                       cudaMemcpyDeviceToHost));
    }
  };
}

}  // namespace tercet
