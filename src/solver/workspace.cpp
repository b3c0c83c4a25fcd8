#include "solver/workspace.hpp"

#include <algorithm>
#include <cassert>

#include "input/box_walk.hpp"
#include "input/slabs.hpp"
#include "solver/planning.hpp"

namespace tercet::solver {

std::string chemists_letters(Tensor tensor) {
  std::string letters(spec_of(tensor).indices);
  if (letters.size() == 4) std::swap(letters[1], letters[2]);
  return letters;
}

Destination as_input(Tensor input, const tensor::BlockTensor& tensor) {
  return {tensor(chemists_letters(input)), std::string(spec_of(input).indices)};
}

Workspace::Workspace(const theory::Indices& indices, const tensor::Arrangement& arrangement,
                     std::array<Memory, 2> memory, Device& device, Transport* transport,
                     const Communicator& comm)
    : Executor(arrangement, memory, device, transport, comm),
      indices_(indices),
      device_(device),
      comm_(comm),
      staging_(elements_at<double>(memory[0].pool, arrangement.panels.offset),
               std::min(arrangement.panels.bytes, 32 * MiB) / sizeof(double)) {}

tensor::Window Workspace::window(const Destination& at, Tensor input, const IndexLists& lists,
                                 bool is_complex, bool row_major, double* data) const {
  tensor::Window window{.data = at.swaps_planes ? data + 1 : data,
                        .planes = is_complex ? 2 : 1,
                        .plane_stride = at.swaps_planes ? -1 : 1};
  const Axes strides = dense_strides(lengths_of(lists), row_major);
  for (std::size_t axis = 0; axis < at.order.size(); ++axis) {
    const char letter = at.order[axis];
    const Range range = theory::Indices::range_of(letter);
    const Spaces& spaces = indices_.spaces(letter);
    const int set = set_of(input, axis);
    const bool follows_occupied =
        range == Range::virtuals && range_of(input, axis) == Range::states;
    const auto place = [&](Index index) -> Index {
      if (range == Range::auxiliary)
        return index + at.first_q < indices_.auxiliary() ? index + at.first_q : -1;
      if (follows_occupied) index -= indices_.occupied.size_of_set(set);
      if (index < 0 || index >= spaces.size_of_set(set)) return -1;
      return theory::place_of(spaces, spaces.first_of_set(set) + index);
    };
    const std::size_t n = at.to.term.letters.find(letter);
    window.places[n].resize(lists[axis].size());
    std::ranges::transform(lists[axis], window.places[n].begin(), place);
    window.stride[n] = strides[axis] * window.planes;
  }
  return window;
}

void Workspace::import(Tensor input, const TensorInfo& info, const Part& part, const Read& read,
                       std::span<const Destination> to) {
  const bool row_major = info.row_major && !info.packed_length;
  if (Box{{}, lengths_of(part.indices)}.size() == 0) return;
  const Slabs slabs(lengths_of(part.indices), row_major, std::ssize(staging_) / 2);
  for (Index n = 0; n < slabs.count(); ++n) {
    Box box = slabs.at(n);
    const IndexLists lists = lists_of(part, box);
    for (std::size_t axis = 0; axis < lists.size() && !info.packed_length; ++axis)
      box.begin[axis] = lists[axis].front();
    bool is_read = false;  // A rank reads only the slabs of which it owns a part.
    for (const Destination& at : to) {
      write(at.to.term.tensor,
            window(at, input, lists, info.is_complex, row_major, staging_.data()), at.effect, [&] {
              if (!std::exchange(is_read, true))
                read(box_in_source(info, part, box), staging_.data());
            });
    }
    device_.wait();
  }
}

void Workspace::import(Source& source, Tensor input, const Part& part,
                       std::span<const Destination> to) {
  const auto read = [&](const Box& box, double* values) {
    source.read_on(device_, input, box, values);
  };
  import(input, source.find(input).value(), part, read, to);
}

void Workspace::import(const Slab& slab, const Destination& to) {
  const TensorInfo info{.name = {}, .is_complex = slab.info->is_complex, .packed_length = 0};
  const auto read = [&](const Box& box, double* values) {
    upload(values,
           slab.values.subspan(box.begin[0] * planes_of(info), box.size() * planes_of(info)));
  };
  import(slab.tensor, info, {slab.indices}, read, {&to, 1});
}

void Workspace::fill(const tensor::Indexed& matrix,
                     const std::function<std::complex<double>(Index, Index)>& element) {
  const tensor::BlockTensor& tensor = matrix.term.tensor;
  const std::string& letters = matrix.term.letters;
  for (const tensor::View& view : own_blocks(tensor)) {
    const auto orbital = [&](std::size_t n, Index local) {
      const tensor::Axis::Tile& tile = tensor.shape().axes[n]->tiles[view.block[n]];
      return indices_.spaces(letters[n]).first_of_set(tile.set) +
             indices_.orbitals(letters[n], tile)[local];
    };
    std::vector<double> values(view.planes * view.plane_stride);
    for (Index n = 0; n < view.plane_stride; ++n) {
      const auto value = element(orbital(0, n % view.extent[0]), orbital(1, n / view.extent[0]));
      values[n] = value.real();
      if (view.planes == 2) values[view.plane_stride + n] = value.imag();
    }
    upload(elements_at<double>(view.data), values);
  }
}

void Workspace::upload(double* to, std::span<const double> values) {
  device_.wait();
  device_.copy(reinterpret_cast<std::byte*>(to), std::as_bytes(values).data(),
               std::ssize(std::as_bytes(values)));
}

void Workspace::copy(const tensor::BlockTensor& to, const tensor::BlockTensor& from,
                     tensor::Effect effect) {
  assert(&to.shape() == &from.shape());
  const std::vector<tensor::View> targets = own_blocks(to);
  const std::vector<tensor::View> values = own_blocks(from);
  std::vector<Reorder> boxes;
  for (std::size_t n = 0; n < targets.size(); ++n) add_boxes(boxes, targets[n], &values[n], effect);
  device_.reorder(boxes);
}

void Workspace::give(const Source& source, Tensor output, std::span<const Destination> from) {
  const std::span<double> room = source.room_for(output);
  if (comm_.reduced(Communicator::Op::max, Index{std::ssize(room)}, "handing over a result") == 0)
    return;
  const Parts whole = Parts::whole(output, source.sizes());
  const Slabs slabs(extents(output, source.sizes()), false, std::ssize(staging_));
  for (Index n = 0, done = 0; n < slabs.count(); ++n) {
    const IndexLists lists = lists_of(whole.at(0), slabs.at(n));
    for (const Destination& at : from) {
      read(at.to.term.tensor, window(at, output, lists, false, false, staging_.data()),
           at.effect.write, at.effect.factor);
    }
    if (room.empty()) continue;
    const std::span bytes = std::as_writable_bytes(room.subspan(done, slabs.at(n).size()));
    device_.wait();
    device_.copy(bytes.data(), std::as_bytes(staging_).data(), std::ssize(bytes));
    done += slabs.at(n).size();
  }
}

void Workspace::import(Source& source, Tensor role, const Labels& labels,
                       std::span<const Destination> to) {
  for (const Tensor input : blocks_of(role, source.sizes().reference)) {
    if (!source.find(input)) continue;
    const Parts parts = Parts::of(source, input, labels);
    for (Index n = 0; n < parts.count(); ++n) import(source, input, parts.at(n), to);
  }
}

// On a half grid the real and the imaginary part are each a real vertex. A full grid gives
// Σ Γ†[pq] Γ[rs], which the two Hermitian matrices (Γ† + Γ) / 2 and i (Γ† − Γ) / 2 give too.
void Workspace::import(Source& source, const theory::Vertex& vertex) {
  const Index second = source.sizes().naux;
  std::vector<Destination> to;
  for (const auto& [p, q] : {std::pair{'i', 'j'}, {'i', 'a'}, {'a', 'i'}, {'a', 'b'}}) {
    const std::string same{'Q', p, q};
    const std::string adjoint{'Q', q, p};
    if (has_full_grid(source)) {
      to.push_back({vertex(p, q), same, {Write::add, 0.5}});
      to.push_back({vertex(p, q), adjoint, {Write::add, 0.5, true}});
      to.push_back({vertex(p, q), same, {Write::add, 0.5, true}, second, true});
      to.push_back({vertex(p, q), adjoint, {Write::add, 0.5}, second, true});
      continue;
    }
    to.push_back({vertex(p, q), same, {.planes = 1}});
    if (auxiliary_length(source) > second)
      to.push_back({vertex(p, q), same, {.planes = 1}, second, true});
  }
  import(source, Tensor::vertex, Labels{}, to);
}

}  // namespace tercet::solver
