#include "plan/cost.hpp"

#include <algorithm>
#include <cmath>

#include "plan/task_order.hpp"

namespace tercet {
namespace {

double real(Index n) { return static_cast<double>(n); }

/// Flop per second of one rank in FP64, and bytes per second into it.
double gemm_rate(const Machine& machine) { return machine.is_gpu ? 50e12 : 40e9 * machine.threads; }
double bandwidth(const Machine& machine) { return machine.is_gpu ? 25e9 : 5e9; }

double speedup_of_precision(const Layout& layout) {
  return layout.packing.element_bytes == 2 ? 8 : 8.0 / layout.packing.element_bytes;
}

/// The time of a GEMM of the mean shape, over that of its work at the full rate.
double gemm_slowdown(const Plan& plan) {
  const Layout& layout = plan.layout;
  const double padded =
      real(layout.padded_virtuals() - layout.width(0) + layout.width(layout.virtuals.count() - 1));
  const double t = padded / real(layout.virtuals.count());
  const double s = real(layout.problem.no) / real(layout.occupied.count());
  const double rows = t * t * s;
  const double columns = t * s * s;
  const double depth = real(layout.right_depth);
  const double padding = std::pow(padded / real(layout.problem.nv), 3);
  const double buffers = product_bytes(layout);

  if (plan.machine.is_gpu) {
    // A GPU works through blocks of 128², some 132 at a time, and idles between kernels. The last
    // factor prefers small buffers where little else differs.
    const double blocks = std::ceil(rows / 128) * std::ceil(columns / 128);
    const double idle = 66 + 1e4 * speedup_of_precision(layout) / depth;
    return padding * (blocks + idle) * 128 * 128 / (rows * columns) * (1 + 0.001 * buffers / GiB);
  }
  // A core streams both operands in, which BLAS also repacks, and pays for buffers that leave
  // first its own cache and then its part of the shared one.
  const double streaming = (layout.packing.in_panels ? 4 : 24) * (1 / rows + 1 / columns);
  const double spill = std::clamp(6 * std::log2(buffers / MiB), 0.0, 40.0) / depth;
  return padding * (1 + streaming + spill);
}

/// Slices of this kind that a task brings into a slot. Along the Z curve, a cube of g³ tasks needs
/// 3g slices of one tile and 6g² of two.
double misses_per_task(const Plan& plan, Kind kind) {
  const Shelf& shelf = plan.shelves[kind];
  if (shelf.slots_for_all == 0) return 0;
  const double away = real(shelf.slots_for_all) / real(shelf.slices);
  if (!plan.machine.cache) return away * (is_of_tile_pair(kind) ? 6 : 3);
  if (shelf.slots == shelf.slots_for_all) return 0;
  return away * (is_of_tile_pair(kind) ? 6 / plan.reach : 2 / (plan.reach * plan.reach));
}

}  // namespace

double estimated_seconds(const Plan& plan, double tasks) {
  const Layout& layout = plan.layout;
  const Machine& machine = plan.machine;
  const double all_tasks = real(TaskOrder(layout.virtuals.count()).count());
  double compute = layout.problem.flop() / all_tasks * gemm_slowdown(plan) /
                   (gemm_rate(machine) * speedup_of_precision(layout));
  double transfer = 0;
  for (const Kind kind : kinds) {
    const Shelf& shelf = plan.shelves[kind];
    if (shelf.is_made) {
      compute += misses_per_task(plan, kind) * layout.flop_to_make() / gemm_rate(machine);
    } else {
      transfer += misses_per_task(plan, kind) * real(shelf.slice_bytes()) / bandwidth(machine);
    }
  }
  const bool hidden = machine.overlap && plan.reach > 1.5;
  const double per_task = hidden ? std::max(compute, transfer) + transfer / 10 : compute + transfer;
  // The last ranks to finish run about one task after the mean.
  const double workers = machine.ranks * (machine.is_gpu ? 1.0 : machine.threads);
  const double bookkeeping = all_tasks * 1e-6;
  return per_task * (tasks / machine.ranks + 1 - 1 / workers) + bookkeeping;
}

}  // namespace tercet
