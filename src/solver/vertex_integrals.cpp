#include "solver/vertex_integrals.hpp"

#include <algorithm>
#include <numeric>

#include "input/overlay.hpp"
#include "solver/planning.hpp"
#include "solver/workspace.hpp"

namespace tercet {
namespace {

using tensor::BlockTensor;

/// The integrals that so many G of a vertex give, as tensors that are made.
struct Products {
  Products(const Source& source, Index length, bool with_ppph, const Machine& machine)
      : indices(source.sizes(), Labels::none(source.sizes()), length,
                solver::auxiliary_length(source) > source.sizes().naux, solver::blocks_per_rank,
                machine.memory < 256 * MiB ? 16 : 32),
        vertex(indices, "vertex_") {
    const bool is_full = solver::has_full_grid(source);
    tensor::Program program{{{}}, {vertex.oo, vertex.ov, vertex.vo}};
    for (const Tensor role : {Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph}) {
      if (role == Tensor::v_ppph && !with_ppph) continue;
      const std::string_view x = spec_of(role).indices;
      const tensor::Expression value =
          conj(is_full ? vertex(x[2], x[0]) : vertex(x[0], x[2])) * vertex(x[1], x[3]);
      made.emplace(role, indices.made(tensor_name(role), solver::chemists_letters(role), value,
                                      {.keeps_spins = true, .is_real = !is_full}));
      program.read.push_back(made.at(role));
    }
    if (with_ppph) program.kept.push_back(vertex.vv);
    arrangement.emplace(program, machine);
  }

  theory::Indices indices;
  theory::Vertex vertex;
  std::map<Tensor, BlockTensor> made;
  std::optional<tensor::Arrangement> arrangement;
};

class VertexIntegrals final : public Overlay {
 public:
  VertexIntegrals(Source& source, std::unique_ptr<Device> own, Device& device,
                  std::span<std::byte> room, bool with_ppph)
      : Overlay(source), own_(std::move(own)), device_(device) {
    constexpr Index fewest = 64;  // Shallower products would crawl.
    const Machine machine{.profile = device.profile(1),
                          .memory = own_ ? 128 * MiB : std::ssize(room)};
    for (Index length = sizes().naux;; length = ceil_div(length, 2)) {
      at_once_.emplace(source, length, with_ppph, machine);
      if (at_once_->arrangement->fits || length <= fewest || own_) break;
    }
    const tensor::Arrangement& arrangement = *at_once_->arrangement;
    if (own_ || !arrangement.fits) memory_ = device.allocate(arrangement.working.pool);
    workspace_.emplace(at_once_->indices, arrangement,
                       std::array<Memory, 2>{{{memory_ ? memory_.get() : room.data()}}}, device,
                       nullptr, alone_);
    numbers_.resize(
        std::max({sizes().naux, sizes().no + sizes().nv, sizes().no_beta + sizes().nv_beta}));
    std::iota(numbers_.begin(), numbers_.end(), 0);
  }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!is_integral(tensor)) return under_.find(tensor);
    if (std::ranges::count(blocks_of(role_of(tensor), sizes().reference), tensor) == 0) return {};
    return TensorInfo{
        .name = under_.find(blocks_of(Tensor::vertex, sizes().reference)[0]).value().name,
        .is_complex = solver::has_full_grid(under_),
        .on_device = device_.info().is_gpu};
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (!is_integral(tensor)) return under_.read(tensor, box, values);
    read_by_way_of(device_, tensor, box, values);
  }

  void read_on(Device& device, Tensor tensor, const Box& box, double* values) override {
    if (!is_integral(tensor)) return under_.read_on(device, tensor, box, values);
    const BlockTensor& made = at_once_->made.at(role_of(tensor));
    const tensor::Window window =
        workspace_->window(solver::as_input(tensor, made), tensor, lists_of(box),
                           made.shape().planes == 2, false, values);
    const Index length = at_once_->indices.auxiliary();
    for (Index first = 0; first < sizes().naux && box.size() > 0; first += length) {
      if (std::exchange(first_held_, first) != first)
        import(first, std::min(length, sizes().naux - first));
      workspace_->read(made, window, first == 0 ? Write::assign : Write::add);
    }
  }

 private:
  [[nodiscard]] IndexLists lists_of(const Box& box) const {
    IndexLists lists;
    for (std::size_t n = 0; n < lists.size(); ++n)
      lists[n] = std::span(numbers_).subspan(box.begin[n], box.extent[n]);
    return lists;
  }

  void import(Index first, Index count) {
    const bool is_whole = at_once_->made.contains(Tensor::v_ppph);
    std::vector<solver::Destination> to;
    for (const std::string pair : {"ij", "ia", "ai", "ab"}) {
      if (pair == "ab" && !is_whole) continue;
      to.push_back({at_once_->vertex(pair[0], pair[1]), "Q" + pair, {}, -first});
      workspace_->clear(to.back().to.term.tensor);
    }
    for (const Tensor vertex : blocks_of(Tensor::vertex, sizes().reference)) {
      const Index no = sizes().occupied(set_of(vertex, 1));
      const Index all = no + sizes().virtuals(set_of(vertex, 1));
      // In a row-major vertex the parts would lie in short stretches.
      const Index ends = is_whole || under_.find(vertex).value().row_major ? all : no;
      for (const Box& box : {Box{{first, 0, 0, 0}, {count, all, ends, 1}},
                             Box{{first, 0, ends, 0}, {count, no, all - ends, 1}}}) {
        workspace_->import(under_, vertex, {lists_of(box)}, to);
      }
    }
  }

  std::unique_ptr<Device> own_;
  Device& device_;
  Communicator alone_;
  std::optional<Products> at_once_;
  Buffer memory_;
  std::optional<solver::Workspace> workspace_;
  std::vector<Index> numbers_;  ///< 0, 1, 2 and so on.
  Index first_held_ = -1;
};

}  // namespace

std::unique_ptr<Source> integrals_from_vertex(Source& source, Device& device,
                                              std::span<std::byte> room, bool with_ppph) {
  return std::make_unique<VertexIntegrals>(source, nullptr, device, room, with_ppph);
}

std::unique_ptr<Source> integrals_from_vertex(Source& source) {
  std::unique_ptr<Device> cpu = open_cpu();
  Device& device = *cpu;
  return std::make_unique<VertexIntegrals>(source, std::move(cpu), device, std::span<std::byte>(),
                                           true);
}

}  // namespace tercet
