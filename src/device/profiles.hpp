#pragma once

#include "device/profile.hpp"

// What each back end's devices say of themselves. A forecast needs it too, in any build.
namespace tercet {

constexpr int cpu_granule = 4;
constexpr int gpu_granule = 8;
constexpr int gpu_lanes = 4;
/// For each stream, as cuBLAS advises on Hopper. With half of it, shallow GEMMs get older kernels,
/// which took 1.5 times as long on an H200.
constexpr Index cublas_bytes = 32 * MiB;

constexpr Profile cpu_profile(int threads, bool has_sliver_kernel) {
  constexpr double by_blas = 24;  // It also repacks its operands.
  return {.exact = {cpu_granule, has_sliver_kernel, sizeof(double)},
          .low = {cpu_granule, has_sliver_kernel, sizeof(float)},
          .workers = threads,
          .panel_bytes = 32 * MiB * threads,
          .reaches_disk = true,
          .flop_rate = 40e9 * threads,
          .low_speedup = 2,
          .slowest_rate = 5e8 * threads,
          .bandwidth = 5e9,
          .load_rate = 0.25e9 * threads,
          .tier_rate = 0.5e9,
          .making_rate = 20e9 * threads,
          .step_flop = 1e10 * threads,
          .start_flop = has_sliver_kernel ? 1e3 : 1e4,
          .subtask_flop = 2e4,
          .traffic_depth = 10,
          .streaming = has_sliver_kernel ? 4.0 : by_blas,
          .general_streaming = by_blas,
          .spill_depth = 6,
          .most_spill = 40,
          .cost_per_gib = 0.2,
          .usual_slowdown = 1.25};
}

/// Of an H200, which a forecast assumes.
constexpr int usual_multiprocessors = 132;

constexpr Profile gpu_profile(int multiprocessors = usual_multiprocessors) {
  constexpr int depth_multiple = 8;  // Tensor cores step through κ by eights.
  return {.exact = {gpu_granule, false, sizeof(double), depth_multiple},
          .low = {gpu_granule, false, 2, depth_multiple},
          .lanes = gpu_lanes,
          .lane_elements = 32 * MiB,  // On an H100, lanes slowed tasks of seven times that.
          .lane_flop = 2e10,  // Beyond it, a larger tile without lanes was faster on an H200.
          .workspace_bytes = 2 * MiB + 2 * cublas_bytes,  // A lone lane has two streams.
          .lane_bytes = cublas_bytes,
          .spare_bytes = MiB,
          .panel_bytes = 6 * GiB,
          .holds_both_precisions = true,
          .flop_rate = 50e12 * multiprocessors / usual_multiprocessors,
          .low_speedup = 8,
          .slowest_rate = 5e10,
          .bandwidth = 25e9,
          .load_rate = 6e9,  // These four with 16 cores beside it.
          .placing_rate = 18e9,
          .tier_rate = 1e9,
          .making_rate = 2e12,
          .start_seconds = 0.25,
          .warm_up_seconds = 0.15,
          .step_flop = 5e12,
          .block_side = 128,
          .idle_blocks = multiprocessors / 2.0,
          .start_flop = 3.3e8,
          .subtask_flop = 3.3e8,
          .launch_flop = 4e8,
          .traffic_depth = 85,
          .two_channel_traffic = 1.4,
          .cost_per_gib = 0.001,
          .usual_slowdown = 1.2};
}

}  // namespace tercet
