#include "backend/cuda/cublas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "tercet/error.hpp"

namespace tercet::cuda {
namespace {

void* found(void* address) {
  if (address == nullptr) throw DeviceError(fmt::format("cannot load cuBLAS: {}", dlerror()));
  return address;
}

}  // namespace

void* CublasLibrary::find(const char* symbol) {
  // dlopen searches our run path, and takes a copy that the process has. cuBLASLt comes along.
  static void* const both =
      found(dlopen(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(), RTLD_LAZY));
  return found(dlsym(both, symbol));
}

const CublasLibrary& library() {
  static const CublasLibrary functions;
  return functions;
}

void check(cublasStatus_t status, const char* file, int line) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail("cuBLAS", library().cublasGetStatusString(status), file, line);
}

Cublas make_cublas(cudaStream_t stream) {
  cublasHandle_t handle = nullptr;
  check(library().cublasCreate(&handle));
  Cublas cublas(handle);
  check(library().cublasSetStream(handle, stream));
  return cublas;
}

}  // namespace tercet::cuda
