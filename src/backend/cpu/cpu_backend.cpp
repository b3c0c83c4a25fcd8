#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "backend/backend.hpp"
#include "backend/cpu/cpu_device.hpp"
#include "backend/cpu/fragment.hpp"
#include "backend/vertex.hpp"
#include "base/blas.hpp"
#include "trace/range.hpp"

namespace tercet::cpu {
namespace {

template <class Real>
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Plan& plan, Memory memory, const KernelsIn<Real>& kernels)
      : plan_(plan),
        pool_(memory.pool),
        host_tier_(memory.host_tier),
        kernels_(kernels),
        offsets_(plan.layout) {
    works_.reserve(plan.machine.profile.workers);
    for (int n = 0; n < plan.machine.profile.workers; ++n) works_.emplace_back(offsets_);
    partial_energies_.reserve(plan.batch * bands_.count());
    energies_.reserve(Plan::energy_capacity);
  }

  void clear() override {
#pragma omp parallel for
    for (Index done = 0; done < plan_.pool_bytes; done += MiB) {
      std::fill_n(pool_ + done, std::min(MiB, plan_.pool_bytes - done), std::byte{0});
    }
  }

  void store(std::span<const Packet> packets) override {
#pragma omp parallel for
    for (Index n = 0; n < std::ssize(packets); ++n) {
      store_packet<Real>(packets[n], packets[n].on_host ? host_tier_ : pool_);
    }
  }

  void store(std::span<const double> values, Index offset) override {
    std::ranges::copy(values, elements_at<Real>(pool_, offset));
  }

  void prepare(const Orbitals& orbitals, const Scales& scales) override {
    scales_ = scales;
    locals_ = orbitals.locals();
    scales_.gemm = 1;  // FP32 has the range to do without.
    const std::vector<double> table = tabulate(orbitals, offsets_, scales_);
    std::copy(table.begin(), table.end(), elements_at<Real>(pool_, plan_.orbitals.offset));
  }

  void compute(const Step& step, const std::function<void()>& meanwhile) override {
    const blas::Threads each(plan_.machine.profile.workers == 1 ? plan_.machine.threads : 1);
    in_parallel(std::ssize(step.makes), 1, meanwhile, [&](Index n) { make(step.makes[n]); });

    // A task per thread; where a step has too few for that to end evenly, threads share tasks.
    const Index parts = bands_.count();
    const Index tasks = std::ssize(step.tasks);
    const bool are_whole =
        plan_.layout.method().projects() || tasks >= Index{16} * plan_.machine.profile.workers;
    const Index chunk = are_whole ? parts : 1;
    partial_energies_.resize(tasks * parts);
    in_parallel(tasks * parts, chunk, meanwhile, [&](Index n) {
      partial_energies_[n] = contract(step.tasks[n / parts], bands_.at(n % parts));
    });

    // Added in a fixed order, so that the threads leave no trace in the sum.
    const double unit = 1 / (scales_.products() * scales_.products());
    for (Index task = 0; task < tasks; ++task) {
      Energy sum;
      for (Index n = 0; n < parts; ++n) sum += partial_energies_[task * parts + n];
      energies_.push_back(sum *= unit);
    }
  }

  void differentiate(const AdjointPass& pass) override { cpu::differentiate(pass); }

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
#pragma omp parallel for schedule(dynamic, chunk) num_threads(plan_.machine.profile.workers)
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

  [[nodiscard]] Energy contract(const PlacedTask& task, const Triple& bands) {
    const Layout& layout = plan_.layout;
    const Method& method = layout.method();
    if (layout.flop(task.task) == 0) return {};
    TaskWork& work = works_[omp_get_thread_num()];
    work.set(task, bands);
    const Operands<Real> operands{pool_, elements_at<Real>(own_products()),
                                  elements_at<Real>(pool_, plan_.orbitals.offset),
                                  OrbitalTable(layout)};
    {
      const trace::Range range("gemms");
      const auto multiply = layout.packing.in_slivers ? kernels_.multiply : multiply_by_blas;
      for (const Gemm& gemm : work.gemms()) multiply(gemm, pool_, operands.products);
    }
    const trace::Range range("energy");
    if (method.projects()) return share(work, operands);
    Energy sum;
    work.for_each_subtask([&](const Subtask& subtask) {
      for (const Formula& formula : method.formulas) {
        kernels_.energy(method.form, subtask, formula, operands, sum);
      }
    });
    return sum;
  }

  [[nodiscard]] Energy share(TaskWork& work, const Operands<Real>& operands) const {
    const Method& method = plan_.layout.method();
    Real* const kept =
        elements_at<Real>(pool_, plan_.kept.offset + omp_get_thread_num() * plan_.kept.bytes);
    work.for_each_subtask(
        [&](const Subtask& subtask) { keep_w(method.form, subtask, operands, kept); });
    Energy sum;
    work.for_each_strip([&](const Subtask& strip) {
      for (const Formula& formula : method.formulas) {
        const int terms = formula.has_singles ? operands.table.terms : 0;
        add_share<Real>(method.form,
                        {strip, operands.table, terms, locals_, pool_, kept, operands.orbitals},
                        sum.*formula.energy, sum.gross);
      }
    });
    return sum;
  }

  static void multiply_by_blas(const Gemm& gemm, std::byte* pool, Real* products) {
    blas::gemm<Real>(gemm.rows, gemm.columns, gemm.depth, 1,
                     {elements_at<Real>(pool, gemm.right), gemm.rows},
                     {elements_at<Real>(pool, gemm.left), gemm.columns, true}, 0,
                     products + gemm.product / Index{sizeof(Real)}, gemm.rows);
  }

  void make(const Make& what) const {
    const trace::Range range("vertex");
    for (int space = 0; space < plan_.layout.method().occupied.count(); ++space) {
      make(VertexWork(offsets_, what, space));
    }
  }

  void make(const VertexWork& work) const {
    for (const VertexWork::Product& product : work.products()) {
      blas::gemm<double>(product.rows, product.columns, product.depth, product.sign,
                         {elements_at<double>(pool_, product.first), work.stride, true},
                         {elements_at<double>(pool_, product.second), work.stride},
                         product.adds ? 1 : 0,
                         elements_at<double>(own_products(), product.integrals), product.rows);
    }
    const double* integrals = elements_at<double>(own_products());
    for (int k = 0; k < work.right.occupied.length; ++k) {
      for (Index c = 0; c < work.c_width; ++c) {
        for (Index kappa = 0; kappa < work.right.depth * work.right.planes; ++kappa) {
          for (Index b = 0; b < work.right.b_width; ++b) {
            work.pack<Real>(b, c, k, kappa, integrals, scales_.integrals, pool_);
          }
        }
      }
    }
  }

  const Plan& plan_;
  std::byte* pool_;
  std::byte* host_tier_;
  KernelsIn<Real> kernels_;
  Offsets offsets_;
  BandTriples bands_{plan_.layout};
  std::vector<TaskWork> works_;  ///< By thread.
  Scales scales_;
  int locals_ = 0;
  std::vector<Energy> partial_energies_;
  std::vector<Energy> energies_;
};

}  // namespace

}  // namespace tercet::cpu

std::unique_ptr<tercet::Backend> tercet::make_backend(Device& device, const Plan& plan,
                                                      Memory memory) {
  if (device.info().is_gpu) return make_gpu_backend(device, plan, memory);
  const cpu::Kernels& kernels = cpu::kernels_of(device);
  if (!plan.is_exact()) return std::make_unique<cpu::CpuBackend<float>>(plan, memory, kernels.fp32);
  return std::make_unique<cpu::CpuBackend<double>>(plan, memory, kernels.fp64);
}
