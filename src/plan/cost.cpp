#include "plan/cost.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

/// The GEMM of the mean shape.
struct MeanGemm {
  explicit MeanGemm(const Layout& layout) {
    const Method& method = layout.method();
    const double nv = real(method.virtuals.orbitals());
    const double no = real(method.occupied.orbitals());
    const double padded = real(layout.padded_virtuals());
    const double t = padded / real(layout.tile_count());
    const double spaces = method.occupied.count();
    const double pairs = method.is_antisymmetric() ? nv * nv / 2 : nv * nv;
    depth = method.mean_depth() * method.planes();
    const double triples =
        method.flop() / (2 * depth * method.planes() * method.channels()) / (nv * pairs);
    const double band_pairs = method.is_antisymmetric() ? layout.bands * (layout.bands + 1.0) / 2
                                                        : real(layout.bands) * layout.bands;
    rows = t * t * no / spaces / layout.bands;
    columns = t * std::max(1.0, triples / no / band_pairs);
    // The antisymmetric form multiplies a tile with itself in full, and needs half of that.
    padding = std::pow(padded / nv, 3) * (method.is_antisymmetric() ? 1 + t / padded : 1);
    subtasks = spaces / (6.0 * order_count(method.form) * method.planes());
  }

  double rows;
  double columns;
  double depth;
  double padding;
  double subtasks;  ///< Energy passes for each GEMM.
};

/// The time of the GEMMs, over that of their counted work at the full rate.
double gemm_slowdown(const Plan& plan, double speedup) {
  const Layout& layout = plan.layout;
  const Profile& device = plan.machine.profile;
  const MeanGemm gemm(layout);
  const double side = device.block_side;
  const double blocks = std::ceil(gemm.rows / side) * std::ceil(gemm.columns / side);
  const double starting = (device.start_flop + gemm.subtasks * device.subtask_flop) * speedup;
  const double work = blocks * side * side;
  const double idle = device.idle_blocks * side * side + starting / 2 / gemm.depth;
  const double launching = device.launch_flop * (1 + gemm.subtasks) * speedup / 2 / gemm.depth;
  // Other lanes work while one starts or ends. In FP64 they were not seen to gain by that.
  const bool hides = plan.lanes > 1 && !plan.is_exact();
  const double filling = (hides ? std::max(work + idle / plan.lanes, launching) : work + idle) /
                         (gemm.rows * gemm.columns);
  const double streaming = device.streaming * (1 / gemm.rows + 1 / gemm.columns);
  const double buffers = layout.product_bytes();
  const double spill =
      std::clamp(device.spill_depth * std::log2(buffers / MiB), 0.0, device.most_spill);
  return gemm.padding * (filling + streaming + spill / gemm.depth) *
         (1 + device.cost_per_gib * buffers / GiB);
}

/// Slices of a family that a task brings into a slot. Along the Z curve, a cube of g³ tasks needs
/// 3g slices of one tile and 6g² of two.
double misses_per_task(const Plan& plan, Family family) {
  const Storage& storage = plan.storage[family];
  if (storage.slots_for_all == 0) return 0;
  const double away = real(storage.slots_for_all) / real(storage.distribution.slices());
  const double needed = slices_per_task(plan.layout.method(), family);
  if (!plan.machine.cache) return away * needed;
  if (storage.slots == storage.slots_for_all) return 0;
  return away * (is_of_tile_pair(family) ? needed / plan.reach : 2 / (plan.reach * plan.reach));
}

}  // namespace

double slowdown_by_shapes(const Plan& plan) {
  const Method& method = plan.layout.method();
  const Profile& device = plan.machine.profile;
  const double pass = method.channels() > 1 ? device.two_channel_traffic : 1;
  const double traffic = 1 + pass * device.traffic_depth / (method.mean_depth() * method.planes());
  return std::max(1.0, gemm_slowdown(plan, 1) * traffic / device.usual_slowdown);
}

double estimated_load_seconds(const Plan& plan) {
  const Profile& device = plan.machine.profile;
  const Method& method = plan.layout.method();
  // ⟨ab|ij⟩ and ⟨ij|ka⟩ are made whole, whatever the labels.
  const double no = real(method.occupied.orbitals());
  const double nv = real(method.virtuals.orbitals());
  const double making = 2 * real(plan.layout.vertex_depth()) * no * no * nv * (no + nv);
  const double rate = std::max(device.load_rate, plan.is_in_one_pool() ? device.placing_rate : 0);
  return real(plan.owned_bytes()) / rate + real(plan.host_bytes) / device.tier_rate +
         making / plan.machine.ranks / device.making_rate;
}

double estimated_seconds(const Plan& plan, double tasks) {
  const Layout& layout = plan.layout;
  const Machine& machine = plan.machine;
  const Profile& device = machine.profile;
  const double all_tasks = real(layout.task_count());
  const double speedup = plan.is_exact() ? 1 : device.low_speedup;
  double compute = layout.method().flop() / all_tasks * gemm_slowdown(plan, speedup) /
                   (device.flop_rate * speedup);
  if (layout.method().has_adjoint) {  // Each GEMM has two more, and so has the making of each R.
    compute = 3 * compute +
              2 * order_count(layout.method().form) * layout.flop_to_make() / device.flop_rate;
  }
  double transfer = 0;
  for (const Family family : families) {
    const double misses = misses_per_task(plan, family);
    if (is_made(layout.method(), family)) {
      compute += misses * layout.flop_to_make() / device.flop_rate;
    } else {
      transfer += misses * real(plan.storage[family].distribution.slot_bytes()) / device.bandwidth;
    }
  }
  const bool hidden = machine.overlap && plan.reach > 1.5;
  const double per_task = hidden ? std::max(compute, transfer) + transfer / 10 : compute + transfer;
  // The last ranks to finish run about one task after the mean.
  const double workers = real(machine.ranks) * device.workers;
  const double bookkeeping = all_tasks * 1e-6;
  return per_task * (tasks / machine.ranks + 1 - 1 / workers) + bookkeeping;
}

}  // namespace tercet
