#include <set>
#include <thread>
#include <utility>

#include "backend/backend.hpp"
#include "backend/cuda/fragment.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/multiplier.hpp"
#include "backend/cuda/runtime.hpp"
#include "trace/range.hpp"

namespace tercet::cuda {
namespace {

// The plan's workspace holds the tasks' energies, the energy kernel's sums, and then cuBLAS's.
constexpr Index energies_bytes = Plan::energy_capacity * sizeof(Energy);
constexpr Index own_bytes =
    energies_bytes + round_up(2 * sizeof(PartialSums) * gpu_lanes, pool_alignment);
static_assert(own_bytes + 2 * cublas_bytes <= gpu_profile().workspace_bytes);

std::vector<Stream> make_streams(int count) {
  std::vector<Stream> streams(count);
  std::ranges::generate(streams, make_stream);
  return streams;
}

template <class Element>
class CudaBackend final : public Backend {
  using Real = RealOf<Element>;

 public:
  CudaBackend(const Device& device, const Plan& plan, Memory memory)
      : device_(device), plan_(plan), memory_(memory), offsets_(plan.layout) {
    if (plan.layout.method().from_vertex()) cublas_ = make_cublas(stream());
  }

  void clear() override {
    check(cudaMemsetAsync(memory_.pool, 0, plan_.pool_bytes, stream()));
    finish_storing();
  }

  void store(std::span<const Packet> packets) override {
    launch_store<Element>(packets, memory_.pool, stream());
    if (plan_.host_bytes > 0) {
#pragma omp parallel for
      for (Index n = 0; n < std::ssize(packets); ++n) {
        if (packets[n].on_host) store_packet<Element>(packets[n], memory_.host_tier);
      }
    }
  }

  void store(std::span<const double> values, Index offset) override {
    launch_round(values, at<Element>(offset), stream());
  }

  void finish_storing() override { check(cudaStreamSynchronize(stream())); }

  void prepare(const Orbitals& orbitals, const Scales& scales) override {
    scales_ = scales;
    locals_ = orbitals.locals();
    const std::vector<double> exact = tabulate(orbitals, offsets_, scales);
    const std::vector<Real> table(exact.begin(), exact.end());
    check(cudaMemcpyAsync(at<Real>(plan_.orbitals.offset), table.data(),
                          table.size() * sizeof(Real), cudaMemcpyHostToDevice, stream()));
    finish_storing();  // The other lanes do not wait for this one.
    if (!std::exchange(is_warm_, true)) run_every_kernel_once();
  }

  void compute(const Step& step, const std::function<void()>& meanwhile) override {
    wait(meanwhile);
    for (const Make& what : step.makes) {
      take_next_lane();
      make(what);
    }
    if (plan_.lanes > 1 && !step.makes.empty()) wait(meanwhile);
    for (const PlacedTask& task : step.tasks) {
      take_next_lane();
      for (Index n = 0; n < bands_.count() && plan_.layout.flop(task.task) > 0; ++n) {
        work_.set(task, bands_.at(n));
        contract();
        meanwhile();
      }
      ++tasks_held_;
    }
    if (plan_.lanes == 1) wait(meanwhile);
  }

  void differentiate(const AdjointPass& pass) override {
    launch_adjoint(pass, arithmetic_stream(device_));
  }

  std::vector<Energy> take_energies() override {
    wait([] {});
    std::vector<Energy> energies(std::exchange(tasks_held_, 0));
    auto* held = at<Energy>(plan_.workspace.offset);
    const std::size_t bytes = energies.size() * sizeof(Energy);
    check(cudaMemcpyAsync(energies.data(), held, bytes, cudaMemcpyDeviceToHost, stream()));
    check(cudaMemsetAsync(held, 0, bytes, stream()));
    check(cudaStreamSynchronize(stream()));
    const double unit = 1 / (scales_.products() * scales_.products());
    for (Energy& energy : energies) energy *= unit;
    return energies;
  }

 private:
  template <class T>
  [[nodiscard]] T* at(Index offset) const {
    return elements_at<T>(memory_.pool, offset);
  }

  [[nodiscard]] cudaStream_t stream() const { return lanes_[lane_].get(); }
  void take_next_lane() { lane_ = (lane_ + 1) % plan_.lanes; }

  void wait(const std::function<void()>& meanwhile) const {
    for (const Stream& lane : lanes_) {
      while (!is_idle(lane.get())) {
        meanwhile();
        std::this_thread::yield();
      }
    }
  }

  /// CUDA loads a kernel at its first launch, which can deadlock beside a waiting NCCL kernel. So
  /// this runs every shape once, on whatever lies at the pool's start, and drops the result.
  void run_every_kernel_once() {
    const std::vector<TileShape>& shapes = plan_.layout.shapes;
    for (std::size_t a = 0; a < shapes.size(); ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        for (std::size_t c = 0; c <= b; ++c) {
          try_task({narrow(shapes[a].first), narrow(shapes[b].first), narrow(shapes[c].first)});
        }
        if (plan_.layout.method().from_vertex()) try_making(shapes[a].first, shapes[b].first);
      }
    }
    tasks_held_ = 1;
    take_energies();
  }

  void try_task(const Task& task) {
    // Where labels are even, nearly all sectors are alike, and their work shows that.
    const Layout& layout = plan_.layout;
    const std::array size{real(layout.width(task.a)), real(layout.width(task.b)),
                          real(layout.width(task.c)),
                          layout.method().flop_per_triple(layout.sector(task))};
    if (!tried_.insert(size).second) return;
    const PlacedTask placed{task};
    for (Index n = 0; n < bands_.count(); ++n) {
      work_.set(placed, bands_.at(n));
      for (const Gemm& gemm : work_.gemms()) {
        if (!multiplier_.knows(gemm))
          multiplier_.multiply({&gemm, 1}, 1, memory_.pool, products(), lane_);
      }
      if (!has_run_energy_) pass_over_products();
    }
  }

  void try_making(Index b, Index c) {
    const Index slot = plan_.storage[Family::right].slots_offset;
    make({b, c, 0, 0, 0, slot});
    if (!is_triangular(plan_.layout.method(), Family::right)) make({c, b, 0, 0, 0, slot});
  }

  // These three are the lane's.
  template <class T = std::byte>
  [[nodiscard]] T* products(Index offset = 0) const {
    return at<T>(plan_.products.offset + lane_ * plan_.products.bytes + offset);
  }
  [[nodiscard]] Element* kept() const {
    return at<Element>(plan_.kept.offset + lane_ * plan_.kept.bytes);
  }
  [[nodiscard]] PartialSums* sums() const {
    return at<PartialSums>(plan_.workspace.offset + energies_bytes) + 2 * lane_;
  }

  void contract() {
    {
      const trace::Range range("gemms");
      multiplier_.multiply(work_.gemms(), scales_.gemm, memory_.pool, products(), lane_);
    }
    const trace::Range range("energy");
    pass_over_products();
  }

  void pass_over_products() {
    const Method& method = plan_.layout.method();
    if (!method.projects())
      return work_.for_each_subtask([&](const Subtask& subtask) { add_energy(subtask); });
    work_.for_each_subtask([&](const Subtask& subtask) {
      launch_keep_w(method.form, subtask, products<Element>(), kept(), method.occupied.orbitals(),
                    stream());
    });
    work_.for_each_strip([&](const Subtask& strip) { add_share(strip); });
  }

  void add_share(const Subtask& strip) {
    const Method& method = plan_.layout.method();
    const OrbitalTable table(plan_.layout);
    Energy* held = at<Energy>(plan_.workspace.offset) + tasks_held_;
    for (const Formula& formula : method.formulas) {
      launch_share<Element>(method.form,
                            {strip, table, formula.has_singles ? table.terms : 0, locals_,
                             memory_.pool, kept(), at<Real>(plan_.orbitals.offset)},
                            sums(), &(held->*formula.energy), &held->gross, stream());
    }
    has_run_energy_ = true;
  }

  void add_energy(const Subtask& subtask) {
    const Method& method = plan_.layout.method();
    const OrbitalTable table(plan_.layout);
    Energy* held = at<Energy>(plan_.workspace.offset) + tasks_held_;
    for (const Formula& formula : method.formulas) {
      const Element* ket = products<Element>() + subtask.plane_size * table.planes * formula.ket;
      launch_energy<Element>(
          method.form, formula.has_singles ? table.terms : 0,
          {subtask, table, formula.bra - formula.ket, memory_.pool, ket,
           at<Real>(plan_.orbitals.offset), sums(), &(held->*formula.energy), &held->gross},
          multiprocessors_, stream());
    }
    has_run_energy_ = true;
  }

  void make(const Make& what) {
    const trace::Range range("vertex");
    const std::span<std::byte> room = multiplier_.workspace(lane_);
    check(library().cublasSetStream(cublas_.get(), stream()));
    check(library().cublasSetWorkspace(cublas_.get(), room.data(), room.size()));
    for (int space = 0; space < plan_.layout.method().occupied.count(); ++space) {
      const VertexWork work(offsets_, what, space);
      const int stride = narrow(work.stride);
      for (const VertexWork::Product& product : work.products()) {
        const int rows = narrow(product.rows);
        const double alpha = product.sign;
        const double beta = product.adds ? 1 : 0;
        check(library().cublasDgemm(cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, rows,
                                    narrow(product.columns), narrow(product.depth), &alpha,
                                    at<double>(product.first), stride, at<double>(product.second),
                                    stride, &beta, products<double>(product.integrals), rows));
      }
      launch_pack<Element>(work, products<double>(), scales_.integrals, memory_.pool, stream());
    }
  }

  const Device& device_;
  const Plan& plan_;
  Memory memory_;
  Offsets offsets_;
  BandTriples bands_{plan_.layout};
  TaskWork work_{offsets_};
  /// Tasks take them in turn, so that one fills the GPU while another's kernels start and end.
  std::vector<Stream> lanes_ = make_streams(plan_.lanes);
  int lane_ = 0;
  Multiplier multiplier_{std::is_same_v<Element, double>, lanes_,
                         at<std::byte>(plan_.workspace.offset + own_bytes)};
  Cublas cublas_;  ///< For the vertex.
  int multiprocessors_ = device_attribute(cudaDevAttrMultiProcessorCount);
  Scales scales_;
  int locals_ = 0;
  Index tasks_held_ = 0;
  std::set<std::array<double, 4>> tried_;
  bool is_warm_ = false;
  bool has_run_energy_ = false;
};

}  // namespace

}  // namespace tercet::cuda

std::unique_ptr<tercet::Backend> tercet::make_gpu_backend(Device& device, const Plan& plan,
                                                          Memory memory) {
  if (!plan.is_exact()) return std::make_unique<cuda::CudaBackend<__half>>(device, plan, memory);
  return std::make_unique<cuda::CudaBackend<double>>(device, plan, memory);
}
