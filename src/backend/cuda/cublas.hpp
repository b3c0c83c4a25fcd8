#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {

// Two macros, so that a name like cublasCreate first becomes its symbol, cublasCreate_v2.
#define TERCET_SYMBOL(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))  // NOLINT
#define TERCET_FUNCTION(name) TERCET_SYMBOL(name)

/// The functions of cuBLAS and cuBLASLt. Were those linked, every process would spend over 0.1 s
/// on loading them, also where it uses no GPU.
struct CublasLibrary {
  TERCET_FUNCTION(cublasCreate);
  TERCET_FUNCTION(cublasDdot_64);
  TERCET_FUNCTION(cublasDestroy);
  TERCET_FUNCTION(cublasDgemm);
  TERCET_FUNCTION(cublasGemmEx_64);
  TERCET_FUNCTION(cublasGetStatusString);
  TERCET_FUNCTION(cublasSetStream);
  TERCET_FUNCTION(cublasSetWorkspace);
  TERCET_FUNCTION(cublasLtCreate);
  TERCET_FUNCTION(cublasLtDestroy);
  TERCET_FUNCTION(cublasLtMatmul);
  TERCET_FUNCTION(cublasLtMatmulAlgoConfigGetAttribute);
  TERCET_FUNCTION(cublasLtMatmulAlgoGetHeuristic);
  TERCET_FUNCTION(cublasLtMatmulDescCreate);
  TERCET_FUNCTION(cublasLtMatmulDescDestroy);
  TERCET_FUNCTION(cublasLtMatmulDescSetAttribute);
  TERCET_FUNCTION(cublasLtMatmulPreferenceCreate);
  TERCET_FUNCTION(cublasLtMatmulPreferenceDestroy);
  TERCET_FUNCTION(cublasLtMatmulPreferenceSetAttribute);
  TERCET_FUNCTION(cublasLtMatrixLayoutCreate);
  TERCET_FUNCTION(cublasLtMatrixLayoutDestroy);

 private:
  static void* find(const char* symbol);
};

#undef TERCET_FUNCTION
#undef TERCET_SYMBOL

/// The first call loads it, or throws DeviceError.
const CublasLibrary& library();

void check(cublasStatus_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

template <class Handle, auto Destroy>
void destroy(Handle handle) {
  (library().*Destroy)(handle);
}
template <class Handle, auto Destroy>
using CublasOwner = Owner<Handle, destroy<Handle, Destroy>>;

using Cublas = CublasOwner<cublasHandle_t, &CublasLibrary::cublasDestroy>;

Cublas make_cublas(cudaStream_t stream);

}  // namespace tercet::cuda
