#include "backend/cpu/energy.hpp"
#include "backend/cpu/kernels.hpp"
#include "backend/cpu/multiply.hpp"

namespace tercet::cpu {
namespace {

// With 32 registers, 16 hold sums; with 16, 8 do.
[[gnu::target("avx512f,fma")]] void multiply_avx512(const Gemm& gemm, std::byte* pool,
                                                    double* products) {
  multiply<double, 8, 2, 2>(gemm, pool, products);
}
[[gnu::target("avx512f,fma")]] void multiply_avx512(const Gemm& gemm, std::byte* pool,
                                                    float* products) {
  multiply<float, 16, 1, 4>(gemm, pool, products);
}
template <class Real>
[[gnu::target("avx2,fma")]] void multiply_avx2(const Gemm& gemm, std::byte* pool, Real* products) {
  multiply<Real, 32 / sizeof(Real), 2, 1>(gemm, pool, products);
}

template <class Real>
[[gnu::target("avx2,fma")]] void energy_avx2(Form form, const Subtask& subtask,
                                             const Formula& formula, const Operands<Real>& operands,
                                             Energy& sum) {
  subtask_energy(form, subtask, formula, operands, sum);
}

}  // namespace

std::vector<Kernels> tuned_kernels() {
  std::vector<Kernels> sets;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  if (__builtin_cpu_supports("avx512f")) {
    sets.push_back({"AVX-512", {multiply_avx512, energy_avx2}, {multiply_avx512, energy_avx2}});
  }
  sets.push_back({"AVX2", {multiply_avx2, energy_avx2}, {multiply_avx2, energy_avx2}});
  return sets;
}

}  // namespace tercet::cpu
