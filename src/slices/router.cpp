#include "slices/router.hpp"

#include <omp.h>

#include <algorithm>
#include <limits>
#include <new>

#include "slices/slabs.hpp"

namespace tercet {
namespace {

std::vector<TiledIndex> tabulate(const Tiling& tiling) {
  std::vector<TiledIndex> table(tiling.length);
  for (Index n = 0; n < tiling.length; ++n) table[n] = {n / tiling.size, n % tiling.size};
  return table;
}

Box intersection(const Box& x, const Box& y) {
  Box both;
  for (std::size_t axis = 0; axis < both.begin.size(); ++axis) {
    both.begin[axis] = std::max(x.begin[axis], y.begin[axis]);
    const Index end = std::min(x.begin[axis] + x.extent[axis], y.begin[axis] + y.extent[axis]);
    both.extent[axis] = std::max<Index>(0, end - both.begin[axis]);
  }
  return both;
}

}  // namespace

/// One thread's way along the lines of a slab, in the slice's own indices.
class Router::Walk {
 public:
  Walk(const Router& router, const Placement& placement, int running, int planes,
       std::vector<Run>& runs)
      : router_(router),
        layout_(router.plan_.layout),
        shelf_(router.plan_.shelves[placement.kind]),
        placement_(placement),
        bytes_(layout_.element_bytes(placement.kind)),
        running_(running),
        planes_(planes),
        runs_(runs) {}

  /// The `length` elements at `values`, of which the first has the indices `x`.
  void line(Axes x, Index length, const double* values) {
    for (const Index end = x[running_] + length; x[running_] < end;) {
      const Index count = std::min(end - x[running_], room(x[running_]));
      const Slice slice = slice_of(x);
      for (int plane = 0; plane < planes_ && router_.wanted_.has(slice); ++plane) {
        const Index first = offset(x, plane);
        emit(slice, first, count > 1 ? stride(x, plane, first) : 1, count, values + plane, plane);
      }
      x[running_] += count;
      values += count * planes_;
    }
  }

 private:
  [[nodiscard]] bool is_left() const {
    return placement_.kind == Kind::left || placement_.kind == Kind::left_j;
  }
  [[nodiscard]] TiledIndex virt(Index a) const { return router_.virtuals_[a]; }
  [[nodiscard]] TiledIndex occ(Index i) const { return router_.occupied_[i]; }

  /// How far the running index can go from `n` with a constant stride.
  [[nodiscard]] Index room(Index n) const {
    const Kind kind = placement_.kind;
    if (running_ == 0 || (running_ == 1 && is_of_tile_pair(kind))) {
      const Index local = virt(n).local;
      return std::min(Run::capacity - local % Run::capacity, layout_.virtuals.size - local);
    }
    if (running_ == 3 || kind == Kind::pair || kind == Kind::vertex) return Run::capacity;
    // Panels of L hold whole granules and those of R whole patches, so this stride is constant too.
    return std::min<Index>(Run::capacity, layout_.occupied.size - occ(n).local);
  }

  [[nodiscard]] Slice slice_of(const Axes& x) const {
    const Kind kind = placement_.kind;
    if (is_of_tile_pair(kind)) return layout_.slice(kind, virt(x[0]).tile, virt(x[1]).tile);
    return layout_.slice(kind, virt(x[0]).tile);
  }

  [[nodiscard]] Index offset(const Axes& x, int plane) const {
    const Index shift = placement_.shift;
    if (is_left()) {  // Its imaginary plane comes first: see CellWork.
      const Index kappa = x[3] + shift + layout_.full_depth - (plane + 1) * layout_.depth;
      return layout_.left(virt(x[0]), occ(x[1]), occ(x[2]), kappa);
    }
    if (placement_.kind == Kind::pair) {
      return layout_.pair(virt(x[0]), virt(x[1]), x[2], x[3], shift + plane);
    }
    if (placement_.kind == Kind::vertex) {
      return layout_.vertex(virt(x[0]), x[1] + shift, x[2] + plane * layout_.problem.naux);
    }
    return layout_.right(virt(x[0]), virt(x[1]), occ(x[2]), x[3] + shift + plane * layout_.depth);
  }

  [[nodiscard]] Index stride(Axes x, int plane, Index first) const {
    if (running_ == (placement_.kind == Kind::vertex ? 2 : 0)) return 1;
    ++x[running_];
    return offset(x, plane) - first;
  }

  void emit(Slice slice, Index first, Index stride, Index count, const double* values, int plane) {
    const Index begin = first * bytes_;
    const Index block = shelf_.blocks_per_slice == 1 ? 0 : begin / shelf_.block_bytes;
    const Index in_block = begin - block * shelf_.block_bytes;
    if (in_block + (count - 1) * stride * bytes_ >= shelf_.block_bytes ||
        stride > std::numeric_limits<std::int32_t>::max()) {
      for (Index n = 0; n < count; ++n)
        emit(slice, first + n * stride, 1, 1, values + n * planes_, plane);
      return;
    }
    if (slice != slice_ || block != block_) {
      slice_ = slice;
      block_ = block;
      home_ = router_.plan_.home(slice, block);
    }
    Run& run = runs_.emplace_back();
    run.offset = home_.offset + in_block;
    run.stride = static_cast<std::int32_t>(stride);
    run.owner = home_.rank;
    run.count = count;
    run.element_bytes = bytes_;
    run.on_host = home_.on_host;
    const double factor = placement_.factor[plane];
    for (Index n = 0; n < Run::capacity; ++n)
      run.values[n] = n < count ? factor * values[n * planes_] : 0;
  }

  const Router& router_;
  const Layout& layout_;
  const Shelf& shelf_;
  const Placement& placement_;
  Index bytes_;
  int running_;  ///< The index that changes along a line.
  int planes_;   ///< Of the tensor.
  std::vector<Run>& runs_;

  // The block of the last run, which is mostly that of the next.
  Slice slice_;
  Index block_ = -1;
  Home home_;
};

Router::Router(const Plan& plan, const Wanted& wanted)
    : plan_(plan),
      wanted_(wanted),
      virtuals_(tabulate(plan.layout.virtuals)),
      occupied_(tabulate(plan.layout.occupied)) {}

Index Router::run_length(const Axes& extents, bool row_major) const {
  const Layout& layout = plan_.layout;
  const Index line =
      row_major ? std::max(extents[3], std::min(extents[2], layout.problem.no)) : extents[0];
  return std::min({Index{Run::capacity}, line, layout.virtuals.size, layout.occupied.size});
}

void Router::route(const Slab& slab, const Placement& placement,
                   std::span<std::vector<Run>> runs) const {
  for (std::vector<Run>& list : runs) list.clear();
  const Box box = intersection(slab.box, placement.part);
  if (box.size() == 0) return;
  const int planes = slab.info->is_complex ? 2 : 1;
  std::array<int, 4> axes = axes_by_speed(slab.info->row_major);
  // The vertex has three axes, and its lines should not lie along the fourth.
  if (placement.kind == Kind::vertex && slab.info->row_major) axes = {2, 1, 0, 3};
  const auto running = static_cast<int>(
      std::find(placement.axis.begin(), placement.axis.end(), axes[0]) - placement.axis.begin());
  const Index length = box.extent[axes[0]];

  bool is_out_of_memory = false;
#pragma omp parallel num_threads(runs.size()) reduction(|| : is_out_of_memory)
  {
    // On this thread's stack, or the lists' ends would share a cache line.
    std::vector<Run> list = std::move(runs[omp_get_thread_num()]);
    Walk walk(*this, placement, running, planes, list);
#pragma omp for schedule(static)
    for (Index line = 0; line < box.size() / length; ++line) {
      Axes at = box.begin;
      Index rest = line;
      Index element = 0;
      Index step = 1;
      for (const int axis : axes) {
        if (axis != axes[0]) {
          at[axis] += rest % box.extent[axis];
          rest /= box.extent[axis];
        }
        element += (at[axis] - slab.box.begin[axis]) * step;
        step *= slab.box.extent[axis];
      }
      Axes x{};
      for (std::size_t n = 0; n < x.size(); ++n) {
        x[n] = at[placement.axis[n]] - placement.part.begin[placement.axis[n]];
      }
      try {
        walk.line(x, length, slab.values.data() + element * planes);
      } catch (const std::bad_alloc&) {
        is_out_of_memory = true;
      }
    }
    runs[omp_get_thread_num()] = std::move(list);
  }
  if (is_out_of_memory) throw std::bad_alloc();
}

}  // namespace tercet
