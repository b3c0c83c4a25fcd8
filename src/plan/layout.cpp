#include "plan/layout.hpp"

#include <algorithm>

#include "plan/triples.hpp"

namespace tercet {
namespace {

Tiling tiling(Index length, Index size) {
  return {length, std::min({size, length, Index{SortedTriples::max_extent}})};
}

/// Tensor cores step through κ by eights.
Index depth_multiple(const Packing& packing) {
  return packing.granule == Packing::gpu_granule ? 8 : 1;
}

}  // namespace

Layout::Layout(const Problem& problem, Index tile, Index occupied_tile, const Packing& packing)
    : problem(problem),
      packing(packing),
      virtuals(tiling(problem.nv, tile)),
      occupied(tiling(problem.no, occupied_tile)),
      depth(round_up(problem.nv + problem.no, depth_multiple(packing))),
      left_depth(depth * (problem.is_complex ? 3 : 1)),
      right_depth(depth * problem.planes()),
      tile_count_(virtuals.count()) {}

Index Layout::slice_count(Kind kind) const {
  if ((kind == Kind::left_j || kind == Kind::right_j) && !problem.ct) return 0;
  if (kind == Kind::vertex && !problem.from_vertex()) return 0;
  return is_of_tile_pair(kind) ? tile_count_ * tile_count_ : tile_count_;
}

Index Layout::slice_bytes(Kind kind) const {
  const Index no = problem.no;
  switch (kind) {
    case Kind::left:
    case Kind::left_j:
      return width(0) * no * no * left_depth * element_bytes(kind);
    case Kind::right:
    case Kind::right_j:
      return area(0, 0) * no * right_depth * element_bytes(kind);
    case Kind::pair:
      return area(0, 0) * no * no * pair_layers() * problem.planes() * element_bytes(kind);
    case Kind::vertex:
      return width(0) * (problem.nv + no) * vertex_depth() * element_bytes(kind);
  }
  return 0;
}

double Layout::flop(const Task& task) const {
  const Index triples = order_count(task.a == task.b, task.b == task.c) * virtuals.extent(task.a) *
                        virtuals.extent(task.b) * virtuals.extent(task.c);
  return problem.flop_per_triple() * static_cast<double>(triples);
}

double Layout::flop_to_make() const {
  return 2.0 * static_cast<double>(area(0, 0) * problem.nv * problem.no) *
         static_cast<double>(vertex_depth()) * (problem.full_grid ? 2 : 1);
}

}  // namespace tercet
