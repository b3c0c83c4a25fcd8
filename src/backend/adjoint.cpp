#include "backend/adjoint.hpp"

#include <thread>
#include <utility>

#include "backend/adjoint_pass.hpp"
#include "backend/task_work.hpp"
#include "backend/vertex.hpp"
#include "plan/sum_places.hpp"
#include "trace/range.hpp"

namespace tercet {
namespace {

/// A derivative lies as its value does. So the work that finds a value's place finds that of its
/// derivative too, if it is given a task whose slices lie where their derivatives do.
class AdjointBackend final : public Backend {
 public:
  AdjointBackend(std::unique_ptr<Backend> plain, Device& device, const Plan& plan, Memory memory,
                 std::byte* sums)
      : plain_(std::move(plain)), device_(device), plan_(plan), pool_(memory.pool), sums_(sums) {}
  ~AdjointBackend() override { device_.wait(); }
  AdjointBackend(const AdjointBackend&) = delete;
  AdjointBackend& operator=(const AdjointBackend&) = delete;

  void clear() override { plain_->clear(); }
  void store(std::span<const Packet> packets) override { plain_->store(packets); }
  void store(std::span<const double> values, Index offset) override {
    plain_->store(values, offset);
  }
  void finish_storing() override { plain_->finish_storing(); }
  void prepare(const Orbitals& orbitals, const Scales& scales) override {
    plain_->prepare(orbitals, scales);
  }
  void differentiate(const AdjointPass& pass) override { plain_->differentiate(pass); }

  void compute(const Step& step, const std::function<void()>& meanwhile) override {
    plain_->compute({{}, {}, step.makes, {}}, meanwhile);
    std::vector<double> energies(step.tasks.size());
    auto* const held = in_pool(plan_.adjoint_energies.offset);
    zero(held, std::ssize(energies));
    for (std::size_t n = 0; n < energies.size(); ++n) {
      if (layout_.flop(step.tasks[n].task) > 0) run(step.tasks[n], held + n);
    }
    while (!device_.is_idle()) {
      meanwhile();
      std::this_thread::yield();
    }
    const auto bytes = std::as_writable_bytes(std::span(energies));
    if (!bytes.empty())
      device_.copy(bytes.data(), pool_ + plan_.adjoint_energies.offset, std::ssize(bytes));
    for (const double energy : energies) energies_.push_back({energy});
  }

  std::vector<Energy> take_energies() override { return std::exchange(energies_, {}); }

 private:
  [[nodiscard]] double* in_pool(Index offset) const { return elements_at<double>(pool_, offset); }
  [[nodiscard]] double* in_sums(Index offset) const { return elements_at<double>(sums_, offset); }

  void zero(double* values, Index count, Index each = 1) {
    if (count == 0) return;
    const Reorder box{.to = values,
                      .to_stride = {1, each},
                      .extent = {narrow(each), narrow(count / each), 1, 1},
                      .factor = 0};
    device_.reorder({&box, 1});
  }

  void run(const PlacedTask& task, double* energy) {
    const Triple tiles{task.task.a, task.task.b, task.task.c};
    PlacedTask mirror{task.task};
    mirror.pair = {places_.pair(tiles[1], tiles[2]), places_.pair(tiles[0], tiles[2]),
                   places_.pair(tiles[0], tiles[1])};
    std::vector<Triple> rights;  // The orders of the places in `tiles` that name different R.
    for (int v = 0; v < order_count(method_.form); ++v) {
      const Triple at = arranged({0, 1, 2}, virtual_order(method_.form, v));
      mirror.left[0][v] = places_.left(tiles[at[0]]);
      mirror.right[0][v] = right_place(std::ssize(rights));
      const auto is_same = [&](const Triple& x) {
        return tiles[x[1]] == tiles[at[1]] && tiles[x[2]] == tiles[at[2]];
      };
      if (std::ranges::any_of(rights, is_same)) continue;  // No product has this order.
      rights.push_back(at);
      zero(in_pool(mirror.right[0][v]),
           layout_.slice_bytes(Family::right, tiles[at[1]], tiles[at[2]]) / Index{sizeof(double)},
           patch_);
    }
    for (Index n = 0; n < bands_.count(); ++n) {
      work_.set(task, bands_.at(n));
      mirrored_.set(mirror, bands_.at(n));
      contract(mirror, energy);
    }
    for (Index n = 0; n < std::ssize(rights); ++n) {
      const auto [p, q, r] = rights[n];
      fold({tiles[q], tiles[r], task.vertex[q], task.vertex[r]},
           {tiles[q], tiles[r], places_.vertex(tiles[q]), places_.vertex(tiles[r]), mirror.pair[p],
            right_place(n)});
    }
  }

  [[nodiscard]] Index right_place(Index n) const {
    return plan_.adjoint_rights.offset + n * plan_.adjoint_rights.bytes;
  }

  /// X = R Lᵀ, its energy and the derivative by it, and from that those by R and L.
  void contract(const PlacedTask& mirror, double* energy) {
    const Index products = plan_.products.offset;
    const Index adjoints = plan_.adjoint_products.offset;
    for (const Gemm& x : work_.gemms()) {
      const trace::Range range("gemms");
      // The antisymmetric form computes elements that no W has.
      if (method_.is_antisymmetric())
        zero(in_pool(adjoints + x.product), x.rows * x.columns, patch_);
      if (x.depth == 0) {
        zero(in_pool(products + x.product), x.rows * x.columns);
        continue;
      }
      device_.multiply({x.rows,
                        x.columns,
                        x.depth,
                        {in_pool(x.right), x.rows},
                        {in_pool(x.left), x.columns, true},
                        {in_pool(products + x.product), x.rows}});
    }
    work_.for_each_subtask([&](const Subtask& subtask) {
      const trace::Range range("energy");
      const auto pair = [&](int p) {
        return Differentiated{in_pool(subtask.pair[p]), in_sums(mirror.pair[p])};
      };
      differentiate({method_.form,
                     subtask,
                     OrbitalTable(layout_),
                     {in_pool(products), in_pool(adjoints)},
                     {in_pool(plan_.orbitals.offset), in_sums(0)},
                     {pair(0), pair(1), pair(2)},
                     energy});
    });
    const trace::Range range("adjoint gemms");
    for (std::size_t n = 0; n < work_.gemms().size(); ++n) {
      const Gemm& x = work_.gemms()[n];
      const Gemm& by = mirrored_.gemms()[n];
      if (x.depth == 0) continue;
      double* const adjoint = in_pool(adjoints + x.product);
      device_.multiply({x.rows,
                        x.depth,
                        x.columns,
                        {adjoint, x.rows},
                        {in_pool(x.left), x.columns},
                        {in_pool(by.right), x.rows},
                        true});
      device_.multiply({x.columns,
                        x.depth,
                        x.rows,
                        {adjoint, x.rows, true},
                        {in_pool(x.right), x.rows},
                        {in_sums(by.left), x.columns},
                        true});
    }
  }

  /// The making of an R in reverse, so that no derivative by ⟨bc|ek⟩ outlives its task.
  void fold(const Make& make, const Make& mirror) {
    const trace::Range range("adjoint vertex");
    for (int space = 0; space < method_.occupied.count(); ++space) {
      const VertexWork work(offsets_, make, space);
      const VertexWork mirrored(offsets_, mirror, space);
      device_.reorder(mirrored.unpacking(in_pool(mirror.place), in_pool(plan_.products.offset),
                                         in_sums(mirror.pair)));
      for (std::size_t n = 0; n < work.products().size(); ++n) {
        const VertexWork::Product& x = work.products()[n];
        const VertexWork::Product& by = mirrored.products()[n];
        double* const integrals = in_pool(plan_.products.offset + x.integrals);
        device_.multiply({x.depth,
                          x.rows,
                          x.columns,
                          {in_pool(x.second), work.stride},
                          {integrals, x.rows, true},
                          {in_sums(by.first), work.stride},
                          true});
        device_.multiply({x.depth,
                          x.columns,
                          x.rows,
                          {in_pool(x.first), work.stride},
                          {integrals, x.rows},
                          {in_sums(by.second), work.stride},
                          true});
      }
    }
  }

  std::unique_ptr<Backend> plain_;
  Device& device_;
  const Plan& plan_;
  const Layout& layout_ = plan_.layout;
  const Method& method_ = layout_.method();
  const Index patch_ = Index{layout_.packing.granule} * layout_.packing.granule;
  std::byte* pool_;
  std::byte* sums_;
  Offsets offsets_{layout_};
  SumPlaces places_{layout_};
  BandTriples bands_{layout_};
  TaskWork work_{offsets_};
  TaskWork mirrored_{offsets_};
  std::vector<Energy> energies_;
};

}  // namespace

std::unique_ptr<Backend> with_adjoint(std::unique_ptr<Backend> plain, Device& device,
                                      const Plan& plan, Memory memory, std::byte* sums) {
  return std::make_unique<AdjointBackend>(std::move(plain), device, plan, memory, sums);
}

}  // namespace tercet
