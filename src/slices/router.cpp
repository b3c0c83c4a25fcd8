#include "slices/router.hpp"

#include <omp.h>

#include <algorithm>
#include <limits>
#include <new>

#include "input/box_walk.hpp"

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
      const Slice slice = slice_of(x);
      const bool is_wanted = router_.wanted_.has(slice);
      Index count = room(x[running_], is_wanted);
      if (!is_wanted && running_ == 0)
        count += (router_.wanted_.gap(slice) - 1) * layout_.virtuals.size;
      count = std::min(count, end - x[running_]);
      if (is_wanted) place(slice, x, count, values);
      x[running_] += count;
      values += count * planes_;
    }
  }

 private:
  /// Values that lie a constant stride apart.
  struct Stretch {
    Index first;
    Index stride;
    Index count;
    const double* values;
    double factor;
  };

  void place(Slice slice, const Axes& x, Index count, const double* values) {
    for (int plane = 0; plane < planes_; ++plane) {
      const Index first = offset(x, plane);
      Stretch stretch{first, count > 1 ? stride(x, plane, first) : 1, count, values + plane,
                      placement_.factor[plane]};
      emit(slice, stretch);
      if (plane == 0 || !is_left()) continue;
      stretch.first = offset(x, 2);
      stretch.factor = -stretch.factor;
      emit(slice, stretch);
    }
  }

  [[nodiscard]] bool is_left() const {
    return placement_.kind == Kind::left || placement_.kind == Kind::left_j;
  }
  [[nodiscard]] TiledIndex virt(Index a) const { return router_.virtuals_[a]; }
  [[nodiscard]] TiledIndex occ(Index i) const { return router_.occupied_[i]; }

  /// How far the running index can go from `n` in one slice and, if need be, at a constant stride.
  [[nodiscard]] Index room(Index n, bool keeps_stride) const {
    const Kind kind = placement_.kind;
    if (running_ == 0 || (running_ == 1 && is_of_tile_pair(kind))) {
      const Index local = virt(n).local;
      const Index in_tile = layout_.virtuals.size - local;
      const Index granule = layout_.packing.granule;
      return keeps_stride ? std::min(in_tile, granule - (local & (granule - 1))) : in_tile;
    }
    if (running_ == 3 || kind == Kind::pair || kind == Kind::vertex)
      return std::numeric_limits<Index>::max();
    // Panels of L hold whole granules and those of R whole patches, so this stride is constant too.
    return layout_.occupied.size - occ(n).local;
  }

  [[nodiscard]] Slice slice_of(const Axes& x) const {
    const Kind kind = placement_.kind;
    if (is_of_tile_pair(kind)) return layout_.slice(kind, virt(x[0]).tile, virt(x[1]).tile);
    return layout_.slice(kind, virt(x[0]).tile);
  }

  [[nodiscard, gnu::always_inline]] Index offset(const Axes& x, int plane) const {
    const Index shift = placement_.shift;
    if (is_left()) {  // The real plane and the imaginary change places: see Layout.
      const int place = layout_.problem.is_complex && plane < 2 ? 1 - plane : plane;
      return layout_.left(virt(x[0]), occ(x[1]), occ(x[2]), x[3] + shift + place * layout_.depth);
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

  /// Cuts a stretch into runs, none of which leaves its block.
  void emit(Slice slice, const Stretch& stretch) {
    const Index step = stretch.stride * bytes_;
    const Index most =
        stretch.stride > std::numeric_limits<std::int32_t>::max() ? 1 : Run::capacity;
    for (Index done = 0; done < stretch.count;) {
      const Index begin = stretch.first * bytes_ + done * step;
      const Index block = shelf_.blocks_per_slice == 1 ? 0 : begin / shelf_.block_bytes;
      const Index in_block = begin - block * shelf_.block_bytes;
      Index count = std::min(most, stretch.count - done);
      while (in_block + (count - 1) * step >= shelf_.block_bytes) --count;
      if (slice != slice_ || block != block_) {
        slice_ = slice;
        block_ = block;
        home_ = router_.plan_.home(slice, block);
      }
      const double* values = stretch.values + done * planes_;
      const auto value = [&](Index n) {
        return n < count ? stretch.factor * values[n * planes_] : 0;
      };
      runs_.push_back({.offset = home_.offset + in_block,
                       .stride = static_cast<std::int32_t>(stretch.stride),
                       .owner = static_cast<std::uint32_t>(home_.rank),
                       .count = static_cast<std::uint32_t>(count),
                       .element_bytes = static_cast<std::uint32_t>(bytes_),
                       .on_host = home_.on_host,
                       .values = {value(0), value(1), value(2), value(3)}});
      done += count;
    }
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
  std::array<std::size_t, 4> axes = axis_order(slab.info->row_major);
  // The vertex has three axes, and its lines should not lie along the fourth.
  if (placement.kind == Kind::vertex && slab.info->row_major) axes = {2, 1, 0, 3};
  const auto running = static_cast<int>(
      std::find(placement.axis.begin(), placement.axis.end(), static_cast<int>(axes[0])) -
      placement.axis.begin());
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
      for (const std::size_t axis : axes) {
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
