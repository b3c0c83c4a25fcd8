#include "solver/computed.hpp"

#include <algorithm>

#include "input/box_walk.hpp"

namespace tercet::solver {
namespace {

constexpr std::string_view handing_over = "handing over a result";

/// Writes a slab into the whole tensor, which is column-major too.
void scatter(const Slab& slab, const Sizes& sizes, std::span<double> whole) {
  const Index planes = planes_of(*slab.info);
  const Axes strides = dense_strides(extents(slab.tensor, sizes), false);
  const Box lines{
      {},
      {1, std::ssize(slab.indices[1]), std::ssize(slab.indices[2]), std::ssize(slab.indices[3])}};
#pragma omp parallel for if (std::ssize(slab.values) > worth_threads)
  for (Index line = 0; line < lines.size(); ++line) {
    Axes at = nth_element_of(lines, false, line);
    for (std::size_t axis = 1; axis < at.size(); ++axis) at[axis] = slab.indices[axis][at[axis]];
    const double* from = slab.values.data() + line * std::ssize(slab.indices[0]) * planes;
    double* const to = whole.data() + offset_of(at, strides) * planes;
    for (const Index first : slab.indices[0]) {
      for (Index plane = 0; plane < planes; ++plane) to[first * planes + plane] = *from++;
    }
  }
}

}  // namespace

Computed::Computed(Source& under, Planned plan, std::map<Tensor, tensor::BlockTensor> roles,
                   Context& context)
    : Overlay(under),
      plan_(std::move(plan)),
      roles_(std::move(roles)),
      context_(context),
      pool_(take(context, plan_, plan_.arrangement->results)),
      workspace_(*plan_.indices, *plan_.arrangement, {memory(), memory()}, context.device(),
                 nullptr, context.comm()) {
  context.comm().together(handing_over, [&] {
    for (const auto& [role, tensor] : roles_) {
      for (const Tensor input : blocks_of(role, sizes().reference)) {
        own_[input] = std::make_shared<Parts>(parts_of(input, context.comm().rank()));
      }
    }
  });
}

Parts Computed::parts_of(Tensor input, int rank) const {
  static constexpr std::array<Index, 1> absent{0};
  const tensor::BlockTensor& tensor = roles_.at(role_of(input));
  const tensor::Shape& shape = tensor.shape();
  const tensor::Owners& owners = *plan_.arrangement->place(tensor).owners;
  const std::string letters = chemists_letters(input);
  std::vector<IndexLists> all;
  for (const tensor::Block& block : shape.allowed_blocks()) {
    IndexLists lists{absent, absent, absent, absent};
    bool is_wanted = owners.find(shape.image(block).first)->rank == rank;
    for (std::size_t n = 0; n < letters.size(); ++n) {
      const tensor::Axis::Tile& tile = shape.axes[n]->tiles[block[n]];
      const std::size_t axis = spec_of(input).indices.find(letters[n]);
      is_wanted = is_wanted && tile.set == set_of(input, axis);
      lists[axis] = plan_.indices->orbitals(letters[n], tile);
    }
    if (is_wanted) all.push_back(lists);
  }
  return Parts::listed(all);
}

void Computed::offer_whole() {
  is_whole_ = true;
  for (auto& [input, parts] : own_) parts = std::make_shared<Parts>(Parts::whole(input, sizes()));
}

std::optional<TensorInfo> Computed::find(Tensor tensor) const {
  if (!own_.contains(tensor)) return under_.find(tensor);
  TensorInfo info{.name = "the computed " + tensor_name(tensor),
                  .is_complex = plan_.indices->is_complex};
  if (is_whole_ || matrices_.contains(tensor)) return info;
  info.packed_length = own_.at(tensor)->elements();
  info.on_device = context_.device().info().is_gpu;
  info.own_parts = own_.at(tensor);
  return info;
}

void Computed::read(Tensor tensor, const Box& box, std::span<double> values) {
  if (!own_.contains(tensor)) return under_.read(tensor, box, values);
  if (box.size() == 0) return;
  if (!matrices_.contains(tensor)) return read_by_way_of(context_.device(), tensor, box, values);
  const Index planes = planes_of(find(tensor).value());
  const Stretches stretches(extents(tensor, sizes()), box, false);
  for (Index n = 0; n < stretches.count(); ++n) {
    std::copy_n(&matrices_.at(tensor)[stretches.start(n) * planes], stretches.length() * planes,
                &values[n * stretches.length() * planes]);
  }
}

void Computed::read_on(Device& device, Tensor tensor, const Box& box, double* values) {
  if (!own_.contains(tensor)) return under_.read_on(device, tensor, box, values);
  if (matrices_.contains(tensor)) return Source::read_on(device, tensor, box, values);
  const Parts& parts = *own_.at(tensor);
  const IndexLists lists = is_whole_ ? lists_of(parts.at(0), box) : parts.lists_at(box);
  const tensor::BlockTensor& held = roles_.at(role_of(tensor));
  workspace_.read_own(held, workspace_.window(as_input(tensor, held), tensor, lists,
                                              plan_.indices->is_complex, false, values));
}

void Computed::show(const Visit& visit) {
  for (const auto& [input, parts] : own_) show(input, visit);
}

void Computed::show(Tensor input, const Visit& visit) {
  const Communicator& comm = context_.comm();
  const TensorInfo info = find(input).value();
  std::vector<double> values;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Parts parts = parts_of(input, rank);
    for (Index n = 0; n < parts.count(); ++n) {
      const Part part = parts.at(n);
      const Box whole{{}, lengths_of(part.indices)};
      comm.together(handing_over, [&] {
        values.resize(whole.size() * planes_of(info));
        if (rank == comm.rank()) read(input, box_in_source(info, part, whole), values);
      });
      comm.broadcast(std::as_writable_bytes(std::span(values)), rank, handing_over);
      visit({input, &info, part.indices, values});
    }
  }
}

void Computed::publish() {
  const Index planes = plan_.indices->is_complex ? 2 : 1;
  for (const auto& [input, parts] : own_) {
    const std::span<double> room = under_.room_for(input);
    const bool is_matrix = index_count(input) == 2;
    std::vector<double> matrix(is_matrix ? Box{{}, extents(input, sizes())}.size() * planes : 0);
    const std::span<double> whole = is_matrix ? matrix : room;
    if (context_.comm().reduced(Communicator::Op::max, Index{std::ssize(whole)}, handing_over) >
        0) {
      if (plan_.indices->has_labels()) std::ranges::fill(whole, 0);
      show(input, [&](const Slab& slab) {
        if (!whole.empty()) scatter(slab, sizes(), whole);
      });
    }
    if (!is_matrix) continue;
    if (!room.empty()) std::ranges::copy(matrix, room.begin());
    matrices_[input] = std::move(matrix);
  }
}

}  // namespace tercet::solver
