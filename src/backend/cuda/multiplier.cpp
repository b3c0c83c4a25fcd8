#include "backend/cuda/multiplier.hpp"

#include <array>
#include <cstdint>

#include "tercet/error.hpp"

namespace tercet::cuda {
namespace {

/// Our GEMMs are shallow, and write far more than they read. On an H200 these kernels made the loop
/// 5% faster than cuBLAS's first choice, in FP16 and at a depth of 224. Elsewhere that choice
/// stands.
std::uint32_t preferred_tile(bool is_exact, Index depth) {
  if (device_attribute(cudaDevAttrComputeCapabilityMajor) != 9)
    return CUBLASLT_MATMUL_TILE_UNDEFINED;
  if (!is_exact) return CUBLASLT_MATMUL_TILE_128x160;
  return depth < 320 ? CUBLASLT_MATMUL_TILE_128x64 : CUBLASLT_MATMUL_TILE_128x128;
}

}  // namespace

Multiplier::Multiplier(bool is_exact, std::span<const Stream> lanes, std::byte* workspace)
    : is_exact_(is_exact), lanes_(lanes), workspace_(workspace) {
  if (lanes.size() == 1) second_stream_ = make_stream();
  cublasLtHandle_t handle = nullptr;
  check(library().cublasLtCreate(&handle));
  handle_.reset(handle);
  cublasLtMatmulDesc_t operation = nullptr;
  check(library().cublasLtMatmulDescCreate(&operation,
                                           is_exact ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                           is_exact ? CUDA_R_64F : CUDA_R_32F));
  operation_.reset(operation);
  const std::int32_t transposed = CUBLAS_OP_T;
  check(library().cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSB,
                                                 &transposed, sizeof transposed));
}

Multiplier::Matrix Multiplier::matrix(Index rows, Index columns) const {
  cublasLtMatrixLayout_t layout = nullptr;
  check(library().cublasLtMatrixLayoutCreate(&layout, is_exact_ ? CUDA_R_64F : CUDA_R_16F, rows,
                                             columns, rows));
  return Matrix(layout);
}

cublasLtMatmulAlgo_t Multiplier::choose_kernel(const Shape& shape, Index depth) const {
  cublasLtMatmulPreference_t preferences = nullptr;
  check(library().cublasLtMatmulPreferenceCreate(&preferences));
  const CublasOwner<cublasLtMatmulPreference_t, &CublasLibrary::cublasLtMatmulPreferenceDestroy>
      owner(preferences);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    check(library().cublasLtMatmulPreferenceSetAttribute(preferences, name, &value, sizeof value));
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{cublas_bytes});
  // Other schemes add partial sums in FP16, or in an order that varies.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  // A matrix of L starts at a multiple of 8 × 8 elements, where cuBLAS would assume 256 bytes.
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, std::uint32_t{128});

  std::array<cublasLtMatmulHeuristicResult_t, 8> offers{};
  int count = 0;
  check(library().cublasLtMatmulAlgoGetHeuristic(
      handle_.get(), operation_.get(), shape.right.get(), shape.left.get(), shape.product.get(),
      shape.product.get(), preferences, offers.size(), offers.data(), &count));
  if (count == 0) throw DeviceError("cuBLAS has no kernel for these tiles; try smaller ones");
  for (const auto& offer : std::span(offers).first(count)) {
    std::uint32_t tile = 0;
    check(library().cublasLtMatmulAlgoConfigGetAttribute(&offer.algo, CUBLASLT_ALGO_CONFIG_TILE_ID,
                                                         &tile, sizeof tile, nullptr));
    if (tile != CUBLASLT_MATMUL_TILE_UNDEFINED && tile == preferred_tile(is_exact_, depth))
      return offer.algo;
  }
  return offers[0].algo;
}

const Multiplier::Shape& Multiplier::shape_of(const Gemm& gemm) {
  const auto [entry, is_new] = shapes_.try_emplace({gemm.rows, gemm.columns, gemm.depth});
  Shape& shape = entry->second;
  if (is_new) {
    shape = {matrix(gemm.rows, gemm.depth), matrix(gemm.columns, gemm.depth),
             matrix(gemm.rows, gemm.columns)};
    shape.kernel = choose_kernel(shape, gemm.depth);
  }
  return shape;
}

void Multiplier::order(cudaStream_t before, cudaStream_t after) {
  check(cudaEventRecord(event_.get(), before));
  check(cudaStreamWaitEvent(after, event_.get()));
}

void Multiplier::multiply(std::span<const Gemm> gemms, double factor, std::byte* pool,
                          std::byte* products, std::size_t lane) {
  cudaStream_t own = lanes_[lane].get();
  if (second_stream_) order(own, second_stream_.get());
  for (std::size_t n = 0; n < gemms.size(); ++n) {
    const Gemm& gemm = gemms[n];
    if (gemm.depth == 0) {
      const Index bytes = gemm.rows * gemm.columns * (is_exact_ ? 8 : 2);
      check(cudaMemsetAsync(products + gemm.product, 0, bytes, own));
      continue;
    }
    const Shape& shape = shape_of(gemm);
    const bool is_second = second_stream_ && n % 2 == 1;
    const auto launch = [&](auto alpha, auto beta) {
      check(library().cublasLtMatmul(handle_.get(), operation_.get(), &alpha, pool + gemm.right,
                                     shape.right.get(), pool + gemm.left, shape.left.get(), &beta,
                                     products + gemm.product, shape.product.get(),
                                     products + gemm.product, shape.product.get(), &shape.kernel,
                                     workspace(is_second ? 1 : lane).data(), cublas_bytes,
                                     is_second ? second_stream_.get() : own));
    };
    if (is_exact_) {
      launch(factor, 0.0);
    } else {
      launch(static_cast<float>(factor), 0.0F);
    }
  }
  if (second_stream_) order(second_stream_.get(), own);
}

}  // namespace tercet::cuda
