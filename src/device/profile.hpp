#pragma once

#include "base/index.hpp"

namespace tercet {

constexpr Index pool_alignment = 256;  // What cuBLAS asks of its workspace.

/// How a back end wants its operands. Everything is constexpr, which lets GPU kernels use it too.
struct Packing {
  /// The energy pass takes cubes of this many virtuals a side, a power of two. Tiles are padded to
  /// a multiple.
  int granule = 4;
  /// Each granule of L and each patch of R is a sliver, contiguous over κ as a register kernel
  /// reads it. Otherwise an operand is a plain column-major matrix with a column per κ.
  bool in_slivers = false;
  int element_bytes = 8;
  int depth_multiple = 1;

  /// The place of (line, κ) in a matrix of L or R that has `lines` lines and `kappas` columns.
  [[nodiscard]] constexpr Index in_left(Index line, Index kappa, Index lines, Index kappas) const {
    return in_matrix(line, kappa, lines, kappas, granule);
  }
  [[nodiscard]] constexpr Index in_right(Index line, Index kappa, Index lines, Index kappas) const {
    return in_matrix(line, kappa, lines, kappas, Index{granule} * granule);
  }
  /// Likewise where a sliver has `sliver` lines, a power of two.
  static constexpr Index in_slivers_of(Index sliver, Index line, Index kappa, Index kappas) {
    return (line & -sliver) * kappas + kappa * sliver + (line & (sliver - 1));
  }

  /// The place of (b,c) in a pair of tiles of which the first is `width` wide. A patch of granule ×
  /// granule is contiguous, b fastest, so that each order of (a,b,c) reads whole lines.
  [[nodiscard]] constexpr Index in_patches(Index b, Index c, Index width) const {
    const Index b_in_patch = b & (granule - 1);
    const Index c_in_patch = c & (granule - 1);
    return (c - c_in_patch) * width + (b - b_in_patch + c_in_patch) * granule + b_in_patch;
  }

 private:
  [[nodiscard]] constexpr Index in_matrix(Index line, Index kappa, Index lines, Index kappas,
                                          Index sliver) const {
    return in_slivers ? in_slivers_of(sliver, line, kappa, kappas) : kappa * lines + line;
  }
};

/// What a device tells the planner of itself. The rates are rough, and only rank plans.
struct Profile {
  Packing exact;
  Packing low;                ///< In the low precision of a mixed run.
  int workers = 1;            ///< The tasks that it runs at once, each with products of its own.
  int lanes = 1;              ///< A worker may keep so many tasks under way,
  Index lane_elements = 0;    ///< if the products of each have no more elements than this,
  double lane_flop = 0;       ///< and take no more work.
  Index workspace_bytes = 0;  ///< In the pool, for the back end.
  Index lane_bytes = 0;       ///< More of that, for each further lane.
  Index spare_bytes = 0;      ///< In the pool, for the transport's sums.
  Index panel_bytes = 0;      ///< The matrices of a contraction gain nothing from more.
  /// Its loop is so fast that a second load would show, and two pools are worth their memory.
  bool holds_both_precisions = false;
  bool reaches_disk = false;  ///< It can compute on a scratch file where that is mapped.

  double flop_rate = 1;  ///< In FP64.
  double low_speedup = 1;
  bool is_slow_in_fp64 = false;  ///< Far more than these rates say, so that mixed always pays.
  double slowest_rate = 1;       ///< Of any device of its kind that anybody would use.
  double bandwidth = 1;          ///< Bytes per second from other ranks.
  double load_rate = 1;          ///< Bytes of slices in FP64 that a load fills in a second,
  double placing_rate = 0;       ///< or more where the device places all of them by itself,
  double tier_rate = 1;          ///< and bytes of the host tier that are pinned or written.
  double making_rate = 1;        ///< Of the flop that make integrals from a vertex in the load.
  double start_seconds = 0;      ///< To open it and allocate its pool,
  double warm_up_seconds = 0;    ///< and to use the kernels of one precision for the first time.
  double step_flop = 1;          ///< The work beside which a step's fixed cost is small.

  // What a GEMM costs besides its work.
  double block_side = 1;           ///< It works through square blocks of the product.
  double idle_blocks = 0;          ///< So many more could be done while the last ones end.
  double start_flop = 0;           ///< The time to start it, as work in FP64.
  double subtask_flop = 0;         ///< Likewise, to start an energy pass.
  double launch_flop = 0;          ///< The host's time for either, which bounds the rate of lanes.
  double traffic_depth = 0;        ///< Writing and reading a product, as so much more depth.
  double two_channel_traffic = 1;  ///< Its factor where the energy pass reads two channels.
  double streaming = 0;            ///< Reading an operand, as so many lines of the other.
  double general_streaming = 0;    ///< The same in `Device::multiply`.
  double spill_depth = 0;          ///< Products past a MiB, as depth for each doubling,
  double most_spill = 0;           ///< up to this.
  double cost_per_gib = 0;    ///< Of products: prefers small buffers where little else differs.
  double usual_slowdown = 1;  ///< By all of that, in the large job that a GEMM rate is quoted for.
};

}  // namespace tercet
