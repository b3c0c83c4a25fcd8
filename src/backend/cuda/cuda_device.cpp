#include <cuda.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "backend/cuda/context.hpp"
#include "backend/cuda/cublas.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/reorder.hpp"
#include "backend/cuda/runtime.hpp"
#include "backend/gpu_array.hpp"
#include "device/device.hpp"
#include "host/gpu_choice.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

using cuda::call_driver;
using cuda::check;
using cuda::library;

/// Of the current context. A reset of the GPU makes another.
unsigned long long context_id() {
  unsigned long long id = 0;
  call_driver("cuCtxGetId", static_cast<void*>(nullptr), &id);
  return id;
}

/// 0 for plain host memory. The runtime's own call for this may start a context on GPU 0.
int attribute(CUpointer_attribute name, const void* data) {
  int value = 0;
  void* place = &value;
  call_driver("cuPointerGetAttributes", 1U, &name, &place, reinterpret_cast<CUdeviceptr>(data));
  return value;
}

bool has_driver() {
  int version = 0;
  return cudaDriverGetVersion(&version) != cudaSuccess || version != 0;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int gpu) : gpu_(gpu), current_(std::in_place, gpu) {
    cuda::check_kernels_load();
    library();  // A GPU without cuBLAS is of no use.
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu));
    info_.name = properties.name;
    info_.is_gpu = true;
    check(cudaGetDeviceCount(&info_.visible));
    std::copy_n(properties.uuid.bytes, info_.id.size(), info_.id.begin());
  }

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  [[nodiscard]] Profile profile(int /*threads*/) const override {
    Profile profile = gpu_profile(cuda::device_attribute(cudaDevAttrMultiProcessorCount));
    profile.is_slow_in_fp64 =
        cuda::device_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) > 4;
    return profile;
  }

  [[nodiscard]] Index free_memory() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free);
  }

  void suspend() override { current_.reset(); }
  bool resume() override {
    current_.emplace(gpu_, std::nothrow);
    if (context_id() != context_id_) current_.reset();
    return current_.has_value();
  }

  Buffer allocate(Index bytes) override {
    if (bytes == 0) return {};
    void* memory = nullptr;
    cuda::check_allocation(cudaMalloc(&memory, bytes), bytes, "device memory");
    Buffer buffer(static_cast<std::byte*>(memory), [gpu = gpu_](std::byte* data) {
      const cuda::CurrentGpu current(gpu, std::nothrow);  // It may be freed between calls.
      cudaFree(data);
    });
    check(cudaMemsetAsync(memory, 0, bytes, immediate_.get()));
    check(cudaStreamSynchronize(immediate_.get()));
    return buffer;
  }

  Buffer allocate_host(Index bytes) override {
    if (bytes == 0) return {};
    Buffer buffer = pin(bytes);
#pragma omp parallel for
    for (Index done = 0; done < bytes; done += MiB) {
      std::fill_n(buffer.get() + done, std::min(MiB, bytes - done), std::byte{0});
    }
    return buffer;
  }

  void copy(std::byte* to, const std::byte* from, Index bytes) override {
    check(cudaSetDevice(gpu_));  // A new thread starts out on GPU 0.
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, immediate_.get()));
    check(cudaStreamSynchronize(immediate_.get()));
  }
  void start_copy(std::byte* to, const std::byte* from, Index bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, background_.get()));
  }
  void finish_copies() override { check(cudaStreamSynchronize(background_.get())); }

  void reorder(std::span<const Reorder> boxes) override {
    cuda::launch_reorder(boxes, arithmetic_.get());
  }

  void multiply(const Product& product) override {
    const auto run = [&]<class Real>(Real alpha, cudaDataType type, cublasComputeType_t compute) {
      const auto& [left, right, result] = std::tie(product.left, product.right, product.result);
      const Real beta = product.adds ? 1 : 0;
      check(library().cublasGemmEx_64(
          cublas(), left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
          right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, product.rows, product.columns,
          product.depth, &alpha, left.data, type, left.stride, right.data, type, right.stride,
          &beta, result.data, type, result.stride, compute, CUBLAS_GEMM_DEFAULT));
    };
    product.is_low
        ? run(static_cast<float>(product.factor), CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32)
        : run(product.factor, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  }

  double dot(const double* x, const double* y, Index count) override {
    double sum = 0;
    check(library().cublasDdot_64(cublas(), count, x, 1, y, 1, &sum));
    return sum;
  }

  void upload(std::byte* to, const std::byte* from, Index bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, arithmetic_.get()));
  }
  void walk(const passes::Walk& walk) override { cuda::launch_walk(walk, arithmetic_.get()); }

  [[nodiscard]] bool is_idle() const override { return cuda::is_idle(arithmetic_.get()); }
  void wait() override { check(cudaStreamSynchronize(arithmetic_.get())); }

  [[nodiscard]] cudaStream_t arithmetic() const { return arithmetic_.get(); }

 private:
  Buffer pin(Index bytes) {
    constexpr Index most_kept = 128 * MiB;
    auto fit = pinned_->lower_bound(bytes);
    if (fit == pinned_->end()) {
      // It takes the place of the largest, so that no more are kept than were once in use together.
      if (bytes <= most_kept && !pinned_->empty()) pinned_->erase(std::prev(fit));
      void* memory = nullptr;
      cuda::check_allocation(cudaMallocHost(&memory, bytes), bytes, "pinned host memory");
      Buffer buffer(static_cast<std::byte*>(memory), cudaFreeHost);
      if (bytes > most_kept) return buffer;
      fit = pinned_->emplace(bytes, std::move(buffer));
    }
    const auto lent = std::make_shared<decltype(pinned_->extract(fit))>(pinned_->extract(fit));
    return {lent->mapped().get(), [lent, pinned = pinned_](std::byte* /*data*/) {
              cudaDeviceSynchronize();  // As cudaFreeHost does.
              pinned->insert(std::move(*lent));
            }};
  }

  cublasHandle_t cublas() {
    if (!cublas_) cublas_ = cuda::make_cublas(arithmetic_.get());
    return cublas_.get();
  }

  int gpu_;
  std::optional<cuda::CurrentGpu> current_;
  unsigned long long context_id_ = context_id();
  /// Pinning takes longer than a small job's load, so what was given back is kept, by its size.
  std::shared_ptr<std::multimap<Index, Buffer>> pinned_ =
      std::make_shared<std::multimap<Index, Buffer>>();
  DeviceInfo info_;
  cuda::Stream immediate_ = cuda::make_stream();
  cuda::Stream background_ = cuda::make_stream();
  cuda::Stream arithmetic_ = cuda::make_stream();
  cuda::Cublas cublas_;
};

}  // namespace

cudaStream_t cuda::arithmetic_stream(const Device& gpu) {
  return dynamic_cast<const CudaDevice&>(gpu).arithmetic();
}

bool built_with_cuda() { return true; }

bool has_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  return has_driver() && status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
}

// cudaGetDevice alone says 0 where none is set.
std::optional<int> current_gpu() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  if (context == nullptr) return {};
  int gpu = 0;
  check(cudaGetDevice(&gpu));
  return gpu;
}

void unset_current_gpu() { call_driver("cuCtxSetCurrent", static_cast<void*>(nullptr)); }

std::optional<int> gpu_holding(const void* data, bool waits) {
  if (attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data) != CU_MEMORYTYPE_DEVICE) return {};
  const int gpu = attribute(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, data);
  if (waits) {
    const cuda::CurrentGpu current(gpu);
    check(cudaDeviceSynchronize());
  }
  // The host reads managed memory itself. A kernel would draw it onto a GPU that the pool fills.
  if (attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, data) != 0) return {};
  return gpu;
}

std::unique_ptr<Device> open_gpu(int local_rank, std::optional<int> asked) {
  if (!has_driver()) throw DeviceError("no usable GPU: no NVIDIA driver is installed");
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw DeviceError(std::string("no usable GPU: ") + cudaGetErrorString(status));
  }
  try {
    return std::make_unique<CudaDevice>(host::choose_gpu(asked, current_gpu(), local_rank, count));
  } catch (const DeviceError& error) {
    throw DeviceError(std::string("no usable GPU: ") + error.what());
  }
}

}  // namespace tercet
