#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tercet/options.hpp"

namespace tercet {

/// A figure that differs between ranks.
struct Spread {
  double least = 0;
  double mean = 0;
  double most = 0;
};

/// What a run did. Tasks, work and bytes sent are sums over ranks.
struct Report {
  std::optional<double> energy;          ///< Of `method`, in Hartree. Set if the run is complete.
  std::optional<double> energy_t;        ///< The same, but (T) where the method is (cT).
  std::optional<double> energy_ct;       ///< Likewise, with `Options::ct`.
  std::optional<double> error_estimate;  ///< Mixed precision: a 99% bound on the error, in Hartree.
  bool complete = false;
  bool interrupted = false;     ///< Stopped by `Observer::should_stop` or the time limit.
  std::string checkpoint_path;  ///< Of an incomplete run, if that file holds all it has finished.

  std::int64_t no = 0;
  std::int64_t nv = 0;
  std::int64_t naux = 0;  ///< The length of the vertex, or 0 with stored integrals.
  bool is_complex = false;

  int ranks = 1;
  int threads = 1;
  std::string backend;    ///< "cpu" or "cuda".
  std::string device;     ///< The GPU's name, or the CPU's GEMM kernel.
  std::string transport;  ///< "mpi", "cuda-mpi" or "nccl".
  Precision precision = Precision::fp64;
  std::int64_t tile = 0;
  std::int64_t occupied_tile = 0;
  std::int64_t pool_bytes = 0;  ///< Of one rank.
  std::int64_t host_bytes = 0;  ///< The host tier of one rank.

  std::int64_t tasks = 0;
  std::int64_t tasks_done = 0;     ///< By this run.
  std::int64_t tasks_resumed = 0;  ///< Taken from a checkpoint.
  std::int64_t tasks_fp64 = 0;     ///< Finished in FP64, resumed ones included.

  double setup_seconds = 0;  ///< Everything before the loop, the next two included.
  double load_seconds = 0;
  double warmup_seconds = 0;
  double seconds = 0;           ///< The loop. In mixed precision, with the sample and its loading.
  Spread wait_seconds;          ///< The part of the loop spent waiting for slices.
  double gflops = 0;            ///< The counted work of this run over `seconds`.
  std::int64_t bytes_sent = 0;  ///< Set-up included.
  std::int64_t bytes_sent_in_loop = 0;

  std::vector<std::string> warnings;  ///< All that `Observer::on_warning` was told.

  // What follows from the input, to be compared with the log of the CCSD run. Set by the load.
  std::optional<double> energy_ccsd;  ///< The correlation energy, in Hartree.
  std::optional<double> energy_mp2;   ///< Likewise.
  std::optional<double> t1_diagnostic;
  bool has_fock = false;  ///< The Fock block adds its term.

  Reference reference = Reference::restricted;
  std::int64_t no_beta = 0;  ///< If unrestricted; `no` and `nv` then count the α orbitals.
  std::int64_t nv_beta = 0;
  // The parts of `energy_t` by the spins of the three electrons, if unrestricted.
  std::optional<double> energy_aaa;
  std::optional<double> energy_aab;
  std::optional<double> energy_abb;
  std::optional<double> energy_bbb;

  double flop = 0;        ///< The counted work of the whole job.
  std::string group;      ///< The orders of the labels' cyclic groups, "2,2,2"; empty if unused.
  double work_saved = 0;  ///< The share of the work that the labels remove.

  std::string method = "(T)";              ///< Or "Lambda-(T)", say.
  std::optional<double> energy_bracket_t;  ///< With `Options::bracket_t`.
  std::int64_t cells = 1;                  ///< Every energy here is that of one of them.

  // What the input records of the calculation that it comes from, if it does.
  std::string program;
  std::string molecule;
  std::string basis;
  std::string frozen;
  std::optional<double> energy_scf;
  std::optional<double> energy_fno;      ///< The MP2 correction for frozen natural orbitals.
  std::optional<double> energy_total;    ///< Those two, the correlation energy and `energy`.
  std::string total_method = "CCSD(T)";  ///< What that is the energy of.
  std::string point_group;               ///< The name of `group`.
  std::vector<std::string> citations;    ///< The papers of what a complete run has computed.

  std::int64_t scratch_bytes = 0;  ///< What one rank keeps in `Options::scratch`.

  // With `Options::solve_ccsd`. `energy_ccsd` is then set only if CCSD has converged.
  bool solves_ccsd = false;
  bool ccsd_converged = false;
  std::int64_t ccsd_iterations = 0;  ///< Resumed ones included.
  std::int64_t ccsd_iterations_resumed = 0;
  double ccsd_residual = 0;  ///< The norm of the last step.
  double ccsd_error = 0;     ///< An estimate of what further iterations would add to the total.
  double ccsd_seconds = 0;
  double ccsd_flop = 0;  ///< That one iteration executes.
  std::int64_t ccsd_pool_bytes = 0;
  std::int64_t ccsd_host_bytes = 0;  ///< In the host tier or the scratch file.

  // Likewise for Λ, which Λ-(T) and the derivatives take too.
  bool solves_lambda = false;
  bool lambda_converged = false;
  std::int64_t lambda_iterations = 0;
  double lambda_residual = 0;
  double lambda_seconds = 0;  ///< With CCSD's part of the derivatives.
  std::int64_t lambda_pool_bytes = 0;
  std::int64_t lambda_host_bytes = 0;

  // A fragment's shares, if the run solves CCSD. `os` is the part of the pairs of opposite spins,
  // which spin orbitals do not tell.
  std::optional<double> fragment_mp2;
  std::optional<double> fragment_mp2_os;
  std::optional<double> fragment_ccsd;
  std::optional<double> fragment_ccsd_os;
};

/// One iteration of CCSD or of Λ, which has no energy, and so 0 for that and its change.
struct Iteration {
  std::int64_t number = 0;
  double energy = 0;  ///< The correlation energy, in Hartree.
  /// Since the one before. The first has an estimate of how far its start is off.
  double change = std::numeric_limits<double>::infinity();
  double residual = std::numeric_limits<double>::infinity();  ///< The norm of its step.
  double seconds = 0;
  Precision precision = Precision::fp64;
};

struct Progress {
  double fraction = 0;  ///< Of the work that was resumed and that this run is to do.
  double seconds = 0;   ///< Since the loop began.
  double seconds_left = 0;
  double gflops = 0;
};

/// How a caller follows a run. Any member may be empty. All are called on the caller's thread, and
/// but for `should_stop` on rank 0 alone.
struct Observer {
  /// Once, before the load, with the sizes, back end, tiles and memory filled in.
  std::function<void(const Report&)> on_plan;
  /// After each step.
  std::function<void(const Progress&)> on_progress;
  std::function<void(const std::string&)> on_warning;
  /// Asked on each rank between steps, and between slabs of the load. One yes stops all ranks.
  std::function<bool()> should_stop;
  /// Before CCSD, with the sizes, the back end and CCSD's memory filled in.
  std::function<void(const Report&)> on_ccsd_plan{};
  std::function<void(const Iteration&)> on_iteration{};
  std::function<void(const Iteration&)> on_lambda_iteration{};
};

}  // namespace tercet
