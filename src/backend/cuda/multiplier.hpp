#pragma once

#include <array>
#include <map>
#include <span>

#include "backend/cuda/cublas.hpp"
#include "backend/task_work.hpp"
#include "device/profiles.hpp"

namespace tercet::cuda {

/// Runs the GEMMs of tasks through cuBLASLt.
class Multiplier {
 public:
  /// FP64, or else FP16 with sums in FP32. `lanes` must outlive it. The workspace has
  /// `cublas_bytes` for each lane, and for at least two.
  Multiplier(bool is_exact, std::span<const Stream> lanes, std::byte* workspace);

  /// Ordered with the rest of the lane's work. The first GEMM of each shape chooses its kernel.
  void multiply(std::span<const Gemm> gemms, double factor, std::byte* pool, std::byte* products,
                std::size_t lane);
  /// A lane's part, which other work on that lane may use too.
  [[nodiscard]] std::span<std::byte> workspace(std::size_t lane) const {
    return {workspace_ + lane * cublas_bytes, cublas_bytes};
  }
  /// Whether a GEMM of this shape has run, or needs no kernel of cuBLAS's.
  [[nodiscard]] bool knows(const Gemm& gemm) const {
    return gemm.depth == 0 || shapes_.contains({gemm.rows, gemm.columns, gemm.depth});
  }

 private:
  using Matrix = CublasOwner<cublasLtMatrixLayout_t, &CublasLibrary::cublasLtMatrixLayoutDestroy>;
  struct Shape {
    Matrix right;
    Matrix left;
    Matrix product;
    cublasLtMatmulAlgo_t kernel{};
  };

  const Shape& shape_of(const Gemm& gemm);
  void order(cudaStream_t before, cudaStream_t after);
  [[nodiscard]] Matrix matrix(Index rows, Index columns) const;
  [[nodiscard]] cublasLtMatmulAlgo_t choose_kernel(const Shape& shape, Index depth) const;

  bool is_exact_;
  std::span<const Stream> lanes_;
  /// Takes every other GEMM of a lone lane, so that one fills the GPU while the last blocks of
  /// another finish. On an H200 that gains 4% at (40,400) with eight labels, and under 1% with
  /// none.
  Stream second_stream_;
  Event event_ = make_event();
  std::byte* workspace_;
  CublasOwner<cublasLtHandle_t, &CublasLibrary::cublasLtDestroy> handle_;
  CublasOwner<cublasLtMatmulDesc_t, &CublasLibrary::cublasLtMatmulDescDestroy> operation_;
  std::map<std::array<Index, 3>, Shape> shapes_;  ///< By rows, columns and depth.
};

}  // namespace tercet::cuda
