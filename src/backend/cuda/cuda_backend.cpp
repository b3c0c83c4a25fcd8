#include "backend/cuda/cuda_backend.hpp"

#include <thread>
#include <utility>

#include "backend/cuda/kernels.hpp"
#include "backend/cuda/multiplier.hpp"
#include "backend/cuda/runtime.hpp"
#include "profile/range.hpp"

namespace tercet::cuda {
namespace {

constexpr Index sums_bytes = round_up(sizeof(PartialSums), 256);

template <class Element>
class CudaBackend final : public Backend {
  using Real = RealOf<Element>;

 public:
  CudaBackend(const Plan& plan, Memory memory) : plan_(plan), memory_(memory), cells_(plan.layout) {
    if (!plan.layout.problem.from_vertex()) return;
    cublas_ = make_cublas(stream_.get());
    check(cublasSetWorkspace(cublas_.get(), workspace().data(), workspace().size()));
  }

  void store(std::span<const Run> runs) override {
    launch_store<Element>(runs, memory_.pool, stream_.get());
    if (plan_.host_bytes > 0) {
#pragma omp parallel for
      for (Index n = 0; n < std::ssize(runs); ++n) {
        if (runs[n].on_host) store_run<Element>(runs[n], memory_.host_tier);
      }
    }
  }

  void finish_storing() override { check(cudaStreamSynchronize(stream_.get())); }

  void prepare(const Orbitals& orbitals, const Scales& scales) override {
    scales_ = scales;
    const std::vector<double> exact = tabulate(orbitals, plan_.layout, scales);
    const std::vector<Real> table(exact.begin(), exact.end());
    check(cudaMemcpyAsync(at<Real>(plan_.orbitals.offset), table.data(),
                          table.size() * sizeof(Real), cudaMemcpyHostToDevice, stream_.get()));
    run_every_kernel_once();
  }

  void compute(const Step& step, const std::function<void()>& meanwhile) override {
    for (const Make& what : step.makes) make(what);
    for (const PlacedTask& task : step.tasks) {
      for (Index cell = 0; cell < cells_.count(); ++cell) {
        compute_cell(task, cells_.at(cell));
        meanwhile();
      }
      ++tasks_held_;
    }
    while (!is_idle(stream_.get())) {
      meanwhile();
      std::this_thread::yield();
    }
  }

  std::vector<Energy> take_energies() override {
    std::vector<Energy> energies(std::exchange(tasks_held_, 0));
    auto* held = at<Energy>(plan_.energies.offset);
    const std::size_t bytes = energies.size() * sizeof(Energy);
    check(cudaMemcpyAsync(energies.data(), held, bytes, cudaMemcpyDeviceToHost, stream_.get()));
    check(cudaMemsetAsync(held, 0, bytes, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    const double unit = 1 / (scales_.products() * scales_.products());
    for (Energy& energy : energies) energy = {energy.t * unit, energy.ct * unit};
    return energies;
  }

 private:
  template <class T>
  [[nodiscard]] T* at(Index offset) const {
    return elements_at<T>(memory_.pool, offset);
  }

  [[nodiscard]] std::span<std::byte> workspace() const {
    return {at<std::byte>(plan_.workspace.offset + sums_bytes),
            static_cast<std::size_t>(plan_.workspace.bytes - sums_bytes)};
  }

  /// CUDA loads a kernel at its first launch, which can deadlock beside a waiting NCCL kernel. So
  /// this runs every shape once, on whatever lies at the pool's start, and drops the result.
  void run_every_kernel_once() {
    const Layout& layout = plan_.layout;
    const auto shapes = [](const Tiling& tiling) {
      const auto last = static_cast<int>(tiling.count() - 1);
      if (tiling.extent(last) == tiling.size) return std::vector<Triple>{{0, 0, 0}};
      return std::vector<Triple>{{0, 0, 0}, {last, 0, 0}, {last, last, 0}, {last, last, last}};
    };
    for (const auto& [a, b, c] : shapes(layout.virtuals)) {
      for (const Triple& occupied : shapes(layout.occupied)) compute_cell({{a, b, c}}, occupied);
      if (!layout.problem.from_vertex()) continue;
      const Index slot = plan_.shelves[Kind::right].slots_offset;
      make({a, b, 0, 0, 0, slot});
      make({b, a, 0, 0, 0, slot});
    }
    tasks_held_ = 1;
    take_energies();
  }

  void compute_cell(const PlacedTask& task, const Triple& occupied_tiles) {
    const CellWork work(plan_.layout, task, occupied_tiles);
    {
      const profile::Range range("gemms");
      multiplier_.multiply(work.gemms(), scales_.gemm, memory_.pool,
                           at<std::byte>(plan_.products.offset));
    }
    const profile::Range range("energy");
    for (int channel = 0; channel < plan_.layout.problem.channels(); ++channel) {
      double* energy = at<double>(plan_.energies.offset) + 2 * tasks_held_ + channel;
      launch_energy<Element>({work.cell(), OrbitalTable(plan_.layout), channel, memory_.pool,
                              at<Element>(plan_.products.offset), at<Real>(plan_.orbitals.offset),
                              at<PartialSums>(plan_.workspace.offset), energy},
                             multiprocessors_, stream_.get());
    }
  }

  void make(const Make& what) {
    const profile::Range range("vertex");
    const VertexWork work(plan_.layout, what);
    const int rows = narrow(work.rows);
    const int stride = narrow(work.stride);
    for (const VertexWork::Product& product : work.products()) {
      const double alpha = product.sign;
      const double beta = product.adds ? 1 : 0;
      check(cublasDgemm(cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, rows, narrow(work.columns),
                        narrow(product.depth), &alpha, at<double>(product.first), stride,
                        at<double>(product.second), stride, &beta,
                        at<double>(plan_.products.offset + product.integrals), rows));
    }
    launch_pack<Element>(work, at<double>(plan_.products.offset), scales_.integrals, memory_.pool,
                         stream_.get());
  }

  const Plan& plan_;
  Memory memory_;
  OccupiedTriples cells_;
  Stream stream_ = make_stream();
  Multiplier multiplier_{std::is_same_v<Element, double>, stream_.get(), workspace()};
  Cublas cublas_;  ///< For the vertex.
  int multiprocessors_ = device_attribute(cudaDevAttrMultiProcessorCount);
  Scales scales_;
  Index tasks_held_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Plan& plan, Memory memory) {
  if (plan.layout.packing.element_bytes == sizeof(__half)) {
    return std::make_unique<CudaBackend<__half>>(plan, memory);
  }
  return std::make_unique<CudaBackend<double>>(plan, memory);
}

}  // namespace tercet::cuda
