#pragma once

#include <dlfcn.h>

#include <new>

#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {

/// Calls the driver, if it is loaded. Linking it would keep tercet from starting on a node that has
/// none.
template <class... Arguments>
void call_driver(const char* function, Arguments... arguments) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  if (void* address = dlsym(driver, function))
    reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  dlclose(driver);
}

/// Makes a GPU the current one while it lives, and then gives the caller back its own context, or
/// none. cudaSetDevice could not: every rank of a node would start a context on GPU 0.
class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu) : CurrentGpu(gpu, std::nothrow) { check(status_); }
  CurrentGpu(int gpu, std::nothrow_t /*unused*/) {
    call_driver("cuCtxGetCurrent", &before_);
    status_ = cudaSetDevice(gpu);
  }
  ~CurrentGpu() { call_driver("cuCtxSetCurrent", before_); }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  void* before_ = nullptr;
  cudaError_t status_;
};

}  // namespace tercet::cuda
