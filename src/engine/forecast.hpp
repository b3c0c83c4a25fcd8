#pragma once

#include "base/index.hpp"
#include "input/source.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

namespace tercet {

/// The cluster that a forecast assumes.
struct Cluster {
  int ranks = 1;
  bool has_gpus = true;
  int threads = 1;           ///< Per rank; matters on CPUs only.
  Index memory = 80 * GiB;   ///< The pool of one rank.
  Index host_memory = 0;     ///< The host tier of one rank.
  double gemm_rate = 45e12;  ///< Counted flop per second of one rank, in a large job in FP64.
  double bandwidth = 25e9;   ///< Bytes per second into a rank, and as many out of it.
  double latency = 5e-6;     ///< Seconds per message.
};

/// A model's output: nothing in it is measured.
struct Forecast {
  Report plan;              ///< As `Observer::on_plan` would get it.
  int fewest_ranks = 0;     ///< That fit the same memory; 0 if no number does.
  Index owned_bytes = 0;    ///< The slices that one rank owns.
  double flop = 0;          ///< Counted work.
  double balance = 0;       ///< The mean work of a rank over the most.
  double bytes_moved = 0;   ///< Between ranks, inside the loop.
  double ccsd_seconds = 0;  ///< Of `usual_iterations`, and as many of any Λ.
  double load_seconds = 0;
  double seconds = 0;     ///< What is left of the loop; in mixed precision, with the sample.
  double efficiency = 0;  ///< Of the first sweep: its work over what the ranks could do meanwhile.
  double simulated = 1;   ///< The share of the tasks simulated; the rest is extrapolated.

  static constexpr int usual_iterations = 12;
  [[nodiscard]] double total_seconds() const { return ccsd_seconds + load_seconds + seconds; }
};

/// Walks the real plan step by step on a model of `cluster`, whose memory stands in for that of
/// `given`. Reads the labels, and the small tensors if a checkpoint may be this job's. Touches no
/// GPU. Throws MemoryError as `run` would.
Forecast forecast(Source& source, const Options& given, const Cluster& cluster);

}  // namespace tercet
