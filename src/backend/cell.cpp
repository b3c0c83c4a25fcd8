#include "backend/cell.hpp"

#include <utility>

namespace tercet {
namespace {

/// The first order that arranges `tiles` as order `number` does.
int first_equal_order(const Triple& tiles, int number) {
  int first = 0;
  while (arranged(tiles, first) != arranged(tiles, number)) ++first;
  return first;
}

Index volume(const Triple& extent) { return Index{extent[0]} * extent[1] * extent[2]; }

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only `count_` GEMMs are ever read.
CellWork::CellWork(const Layout& layout, const PlacedTask& task, const Triple& occupied_tiles) {
  const Triple tiles{task.task.a, task.task.b, task.task.c};
  const int granule = layout.packing.granule;
  cell_.cubes = {{}, tiles[0] == tiles[1], tiles[1] == tiles[2]};
  cell_.occupied = {
      {}, occupied_tiles[0] == occupied_tiles[1], occupied_tiles[1] == occupied_tiles[2]};
  for (int n = 0; n < 3; ++n) {
    cell_.cubes.extent[n] = static_cast<int>(layout.width(tiles[n])) / granule;
    cell_.occupied.extent[n] = static_cast<int>(layout.occupied.extent(occupied_tiles[n]));
    cell_.first_virtual[n] = static_cast<int>(tiles[n] * layout.width(0));
    cell_.first_occupied[n] = static_cast<int>(layout.occupied.begin(occupied_tiles[n]));
  }
  cell_.pair = task.pair;

  const Index product_size =
      volume(cell_.cubes.extent) * granule * granule * granule * volume(cell_.occupied.extent);
  cell_.plane_size = product_size *
                     order_count(cell_.cubes.first_two_same, cell_.cubes.last_two_same) *
                     order_count(cell_.occupied.first_two_same, cell_.occupied.last_two_same);

  // Where tiles coincide, several orders name the same product.
  std::array<std::array<Index, 6>, 6> origin{};
  Index next = 0;
  for (int v = 0; v < 6; ++v) {
    const int same_v = first_equal_order(tiles, v);
    for (int o = 0; o < 6; ++o) {
      const int same_o = first_equal_order(occupied_tiles, o);
      if (same_v == v && same_o == o) {
        origin[v][o] = std::exchange(next, next + product_size);
        add_gemms(layout, task, occupied_tiles, v, o, origin[v][o]);
      } else {
        origin[v][o] = origin[same_v][same_o];
      }
    }
  }
  // W takes the pairs (ai), (bj) and (ck) in each order: the orbitals move with their virtuals.
  for (int o = 0; o < 6; ++o) {
    for (int v = 0; v < 6; ++v)
      cell_.terms[o][v] = term(granule, v, compose(o, v), origin[v][compose(o, v)]);
  }
}

Term CellWork::term(int granule, int v, int o, Index origin) const {
  const auto [p_cubes, q_cubes, r_cubes] = arranged(cell_.cubes.extent, v);
  const auto [i_extent, j_extent, k_extent] = arranged(cell_.occupied.extent, o);
  // Rows run over the patches of (q,r), then k; columns over p, then i, then j.
  Term term{};
  term.origin = static_cast<std::uint32_t>(origin / granule / granule);
  term.per_cube[order(v, 1)] = 1;
  term.per_cube[order(v, 2)] = q_cubes;
  term.per_orbital[order(o, 2)] = q_cubes * r_cubes;
  term.stride = term.per_orbital[order(o, 2)] * k_extent;
  term.per_cube[order(v, 0)] = term.stride * granule;
  term.per_orbital[order(o, 0)] = term.per_cube[order(v, 0)] * p_cubes;
  term.per_orbital[order(o, 1)] = term.per_orbital[order(o, 0)] * i_extent;
  return term;
}

void CellWork::add_gemms(const Layout& layout, const PlacedTask& task, const Triple& occupied_tiles,
                         int v, int o, Index origin) {
  const auto [p, q, r] = arranged({task.task.a, task.task.b, task.task.c}, v);
  const auto [i, j, k] = arranged(occupied_tiles, o);
  const Index rows = layout.right_lines(q, r, k);
  const Index columns = layout.left_lines(p, i, j);
  const Index bytes = layout.packing.element_bytes;
  const int planes = layout.problem.planes();
  for (int channel = 0; channel < layout.problem.channels(); ++channel) {
    for (int plane = 0; plane < planes; ++plane) {
      const Index first_kappa = (planes - 1 - plane) * layout.depth;
      const Index left = layout.left_matrix(p, i, j) + layout.in_left(0, first_kappa, columns);
      gemms_[count_++] = {rows,
                          columns,
                          layout.right_depth,
                          task.right[channel][v] + layout.right_matrix(q, r, k) * bytes,
                          task.left[channel][v] + left * bytes,
                          ((channel * planes + plane) * cell_.plane_size + origin) * bytes};
    }
  }
}

}  // namespace tercet
