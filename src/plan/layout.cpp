#include "plan/layout.hpp"

#include <cmath>
#include <utility>

namespace tercet {

Index Layout::tile_size(const Spaces& spaces, Index asked) {
  return std::min({asked, spaces.largest(), Index{SortedTriples::max_extent}});
}

Layout::Layout(std::shared_ptr<const Method> method, Index tile, Index occupied_tile,
               const Packing& packing)
    : packing(packing),
      tile(tile_size(method->virtuals, tile)),
      occupied_tile(tile_size(method->occupied, occupied_tile)),
      bands(narrow(ceil_div(method->occupied.largest(), this->occupied_tile))),
      method_(std::move(method)) {
  const Method& m = *method_;
  cut_virtuals();
  for (const Space& space : m.occupied) {
    occupied.push_back(
        {space.size, ceil_div(space.size * this->occupied_tile, m.occupied.largest())});
  }
  for (Label label = 0; label < m.law.labels(); ++label) {
    depths_.push_back(round_up(m.depth(label), packing.depth_multiple));
  }
  left_sizes_.resize(m.virtuals.count());
  right_sizes_.resize(m.law.labels());
  for (Label sum = 0; sum < m.law.labels(); ++sum) {
    const Index pairs = m.left_pairs(sum);
    for (int a = 0; a < m.virtuals.count(); ++a) {
      left_sizes_[a] += pairs * depth(m.law.subtract(sum, m.virtuals[a].label));
    }
    for (const Space& k : m.occupied) {
      right_sizes_[sum] += k.size * depth(m.law.subtract(sum, k.label));
    }
  }
  occupied_triples_ = most_occupied_triples();
}

void Layout::cut_virtuals() {
  Index first = 0;
  for (int space = 0; space < method_->virtuals.count(); ++space) {
    first_tiles_.push_back(tile_count());
    const Tiling tiling{method_->virtuals[space].size, tile};
    for (Index n = 0; n < tiling.count(); ++n) {
      const Index extent = tiling.extent(n);
      if (n == 0 || extent != tile) shapes.push_back({tile_count(), 0});
      ++shapes.back().count;
      const Index padded = round_up(extent, packing.granule);
      tiles.push_back({space, narrow(std::ssize(shapes) - 1), extent, padded, first});
      first += padded;
    }
  }
}

Index Layout::slice_bytes(Family family, Index b, Index c) const {
  const Method& m = *method_;
  if (!has_family(m, family) || (b < c && is_triangular(m, family))) return 0;
  const Index bytes = element_bytes(family);
  if (is_left(family)) return width(b) * left_sizes_[tiles[b].space] * left_planes() * bytes;
  if (family == Family::vertex) {
    const int set = m.virtuals[tiles[b].space].set;
    const Index states = m.virtuals.size_of_set(set) + m.occupied.size_of_set(set);
    return width(b) * states * vertex_depth() * bytes;
  }
  const Index lines =
      family == Family::pair ? pair_count(label(b, c)) * pair_layers(m) : right_sizes_[label(b, c)];
  return area(b, c) * lines * m.planes() * bytes;
}

Index Layout::table_bytes() const {
  const Index no = method_->occupied.orbitals();
  const Index singles = no * method_->planes() * method_->planes() * 2;
  const Index locals = method_->projects() ? round_up(no, locals_at_once) : 0;
  return (no * (1 + locals) + padded_virtuals() * (1 + singles)) * Index{sizeof(double)};
}

double Layout::flop(const Task& task) const {
  // Equal tiles hold each triple several times. A closed shell counts its equal indices too.
  const int repeats = 6 / order_count(task.a == task.b, task.b == task.c);
  const Index step = method_->is_antisymmetric() ? 1 : 0;
  const Index b_taken = task.a == task.b ? step : 0;
  const Index c_taken = task.b == task.c ? b_taken + step : 0;
  const Index triples = tiles[task.a].extent * (tiles[task.b].extent - b_taken) *
                        std::max<Index>(0, tiles[task.c].extent - c_taken);
  return method_->flop_per_triple(sector(task)) * real(triples) / repeats;
}

double Layout::flop(std::span<const FinishedTask> tasks) const {
  double sum = 0;
  for (const FinishedTask& done : tasks) sum += flop(done.task);
  return sum;
}

double Layout::usual_flop() const {
  return 6 * method_->flop() * std::pow(real(tile) / real(method_->virtuals.orbitals()), 3);
}

double Layout::flop_to_make() const {
  const Method& m = *method_;
  const double integrals = real(widest() * widest() * m.virtuals.largest() * m.occupied.orbitals());
  return 2 * integrals * real(vertex_depth()) * (m.full_grid ? 2 : 1);
}

/// Of one order of three bands, in any sector. The first band is the largest in every space.
double Layout::most_occupied_triples() const {
  const Method& m = *method_;
  std::vector<double> pairs(m.law.labels());
  for (int i = 0; i < m.occupied.count(); ++i) {
    for (int j = 0; j < m.occupied.count(); ++j) {
      pairs[m.law.add(m.occupied[i].label, m.occupied[j].label)] +=
          real(occupied[i].size * occupied[j].size) / (m.is_antisymmetric() && bands == 1 ? 2 : 1);
    }
  }
  double most = 0;
  for (Label sum = 0; sum < m.law.labels(); ++sum) {
    double triples = 0;
    for (int k = 0; k < m.occupied.count(); ++k) {
      triples += real(occupied[k].size) * pairs[m.law.subtract(sum, m.occupied[k].label)];
    }
    most = std::max(most, triples);
  }
  return most;
}

double Layout::product_bytes() const {
  const Method& m = *method_;
  const auto orders = [&](Index count) {
    const int closed_shell = count > 2 ? 6 : 2 * narrow(count) - 1;
    return real(m.is_antisymmetric() ? std::min<Index>(count, 3) : closed_shell);
  };
  const double zeros = std::pow(packing.granule, 3);  // For the terms that have no κ.
  const double plane =
      orders(tile_count()) * orders(bands) * std::pow(real(widest()), 3) * occupied_triples_ +
      zeros;
  // The same room takes ⟨bc|ek⟩, and its exchange, on the way from the vertex into R.
  const Index integrals = widest() * widest() * m.virtuals.largest() * m.occupied.largest() *
                          (m.is_antisymmetric() ? 2 : 1);
  return m.planes() * std::max(plane * m.channels() * packing.element_bytes,
                               m.from_vertex() ? real(integrals) * sizeof(double) : 0);
}

double Layout::kept_bytes() const {
  if (!method_->projects()) return 0;
  const double no = real(method_->occupied.orbitals());
  const double pairs = method_->is_antisymmetric() ? no * (no - 1) / 2 : no * no;
  return std::pow(real(widest()), 3) * pairs * no * packing.element_bytes;
}

}  // namespace tercet
