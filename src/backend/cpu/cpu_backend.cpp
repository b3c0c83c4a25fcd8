#include "backend/cpu/cpu_backend.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "backend/vertex.hpp"
#include "base/blas.hpp"
#include "profile/range.hpp"

namespace tercet::cpu {
namespace {

template <class Real>
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Plan& plan, std::byte* pool, const KernelsIn<Real>& kernels)
      : plan_(plan), pool_(pool), kernels_(kernels), cells_(plan.layout) {
    cell_energies_.reserve(plan.batch * cells_.count());
    energies_.reserve(Plan::energy_capacity);
  }

  void store(std::span<const Run> runs) override {
#pragma omp parallel for
    for (Index n = 0; n < std::ssize(runs); ++n) store_run<Real>(runs[n], pool_);
  }

  void prepare(const Orbitals& orbitals, const Scales& scales) override {
    scales_ = scales;
    scales_.gemm = 1;  // FP32 has the range to do without.
    const std::vector<double> table = tabulate(orbitals, plan_.layout, scales_);
    std::copy(table.begin(), table.end(), elements_at<Real>(pool_, plan_.orbitals.offset));
  }

  void compute(const Step& step, const std::function<void()>& meanwhile) override {
    const blas::Threads one_each(1);
    in_parallel(std::ssize(step.makes), 1, meanwhile, [&](Index n) { make(step.makes[n]); });

    // A task per thread; where a step has too few for that to end evenly, threads share tasks.
    const Index cells = cells_.count();
    const Index tasks = std::ssize(step.tasks);
    const Index chunk = tasks >= Index{16} * plan_.machine.threads ? cells : 1;
    cell_energies_.resize(tasks * cells);
    in_parallel(tasks * cells, chunk, meanwhile, [&](Index n) {
      cell_energies_[n] = compute_cell(step.tasks[n / cells], cells_.at(n % cells));
    });

    // Added in a fixed order, so that the threads leave no trace in the sum.
    const double unit = 1 / (scales_.products() * scales_.products());
    for (Index task = 0; task < tasks; ++task) {
      Energy sum;
      for (Index cell = 0; cell < cells; ++cell) sum += cell_energies_[task * cells + cell];
      energies_.push_back({sum.t * unit, sum.ct * unit});
    }
  }

  std::vector<Energy> take_energies() override {
    std::vector<Energy> taken = energies_;
    energies_.clear();
    return taken;
  }

 private:
  /// No exception may leave an OpenMP region, so one from `meanwhile` is carried out of it.
  template <class Work>
  void in_parallel(Index count, Index chunk, const std::function<void()>& meanwhile, Work work) {
    if (count == 0) return;
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
#pragma omp parallel for schedule(dynamic, chunk) num_threads(plan_.machine.threads)
    for (Index n = 0; n < count; ++n) {
      if (failed) continue;
      work(n);
      if (omp_get_thread_num() != 0) continue;
      try {
        meanwhile();
      } catch (...) {
        failure = std::current_exception();
        failed = true;
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  [[nodiscard]] std::byte* own_products() const {
    return pool_ + plan_.products.offset + omp_get_thread_num() * plan_.products.bytes;
  }

  [[nodiscard]] Energy compute_cell(const PlacedTask& task, const Triple& occupied_tiles) const {
    const Layout& layout = plan_.layout;
    const CellWork work(layout, task, occupied_tiles);
    const Workbench<Real> bench{pool_, elements_at<Real>(own_products()),
                                elements_at<Real>(pool_, plan_.orbitals.offset),
                                OrbitalTable(layout), layout.left_depth};
    {
      const profile::Range range("gemms");
      const auto multiply = layout.packing.in_panels ? kernels_.multiply : multiply_by_blas;
      for (const Gemm& gemm : work.gemms()) multiply(gemm, bench);
    }
    const profile::Range range("energy");
    return {kernels_.energy(work.cell(), 0, bench),
            layout.problem.ct ? kernels_.energy(work.cell(), 1, bench) : 0};
  }

  static void multiply_by_blas(const Gemm& gemm, const Workbench<Real>& bench) {
    blas::gemm<Real>(gemm.rows, gemm.columns, gemm.depth, 1,
                     {elements_at<Real>(bench.pool, gemm.right), gemm.rows},
                     {elements_at<Real>(bench.pool, gemm.left), gemm.columns, true}, 0,
                     bench.products + gemm.product / Index{sizeof(Real)}, gemm.rows);
  }

  void make(const Make& what) const {
    const profile::Range range("vertex");
    const Layout& layout = plan_.layout;
    const VertexWork work(layout, what);
    for (const VertexWork::Product& product : work.products()) {
      blas::gemm<double>(work.rows, work.columns, product.depth, product.sign,
                         {elements_at<double>(pool_, product.first), work.stride, true},
                         {elements_at<double>(pool_, product.second), work.stride},
                         product.adds ? 1 : 0,
                         elements_at<double>(own_products(), product.integrals), work.rows);
    }
    const double* integrals = elements_at<double>(own_products());
    for (Index k = 0; k < layout.problem.no; ++k) {
      for (Index c = 0; c < layout.width(what.c_tile); ++c) {
        for (Index kappa = 0; kappa < layout.right_depth; ++kappa) {
          for (Index b = 0; b < layout.width(what.b_tile); ++b) {
            work.pack<Real>(b, c, k, kappa, integrals, scales_.integrals, pool_);
          }
        }
      }
    }
  }

  const Plan& plan_;
  std::byte* pool_;
  KernelsIn<Real> kernels_;
  OccupiedTriples cells_;
  Scales scales_;
  std::vector<Energy> cell_energies_;
  std::vector<Energy> energies_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Plan& plan, std::byte* pool, const Kernels& kernels) {
  if (plan.layout.packing.element_bytes == sizeof(float)) {
    return std::make_unique<CpuBackend<float>>(plan, pool, kernels.fp32);
  }
  return std::make_unique<CpuBackend<double>>(plan, pool, kernels.fp64);
}

}  // namespace tercet::cpu
