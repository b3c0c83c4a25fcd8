#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tercet {

enum class BackendChoice { automatic, cpu, cuda };
enum class TransportChoice { automatic, mpi, cuda_mpi, nccl };
enum class Precision { fp64, mixed };
/// `automatic` takes stored integrals where they exist and fit, and else the vertex.
enum class Integrals { automatic, stored, vertex };
/// `automatic` takes tercet's own kernel on a CPU with AVX2 or AVX-512, and else BLAS.
enum class CpuGemm { automatic, blas };
/// What the orbitals are: one set for both spins, a set for each spin, or spin orbitals.
enum class Reference { restricted, unrestricted, spin_orbital };
/// (T) of CCSD; Λ-(T), which also takes l1 and l2; (T) of QCISD; (cT); or the share of (T) that
/// belongs to a fragment, which takes the projector on its local orbitals.
enum class Correction { t, lambda, qcisd, ct, fragment };

/// How to run. All ranks pass the same options. What is left unset, tercet chooses.
struct Options {
  bool ct = false;  ///< Compute (cT) as well as (T).
  Integrals integrals = Integrals::automatic;

  BackendChoice backend = BackendChoice::automatic;
  TransportChoice transport = TransportChoice::automatic;
  CpuGemm cpu_gemm = CpuGemm::automatic;
  std::optional<int> threads;  ///< Per rank. Unset: OMP_NUM_THREADS, or a fair share of the cores.

  Precision precision = Precision::fp64;
  double tolerance = 1e-6;        ///< Hartree: the largest error estimate that mixed may leave.
  std::uint64_t sample_seed = 0;  ///< Picks the tasks that mixed repeats in FP64.

  std::optional<std::int64_t> memory;       ///< Bytes in the pool of one rank.
  std::optional<std::int64_t> host_memory;  ///< Pinned bytes for slices that a GPU cannot hold.
  std::optional<std::int64_t> tile;
  std::optional<std::int64_t> occupied_tile;
  bool cache = true;    ///< Keep other ranks' slices while there is room.
  bool overlap = true;  ///< Fetch the next step's slices while this one computes.

  // In these four, 0 is no limit.
  std::optional<std::int64_t> max_tasks;   ///< Stop after so many tasks on each rank.
  std::optional<std::int64_t> max_tuples;  ///< The same in (a,b,c) tuples, rounded up to tasks.
  std::optional<double> time_limit;        ///< Seconds after which the run saves and stops.
  std::optional<double> timeout;           ///< Seconds to wait for another rank.

  std::optional<bool> checkpoint;  ///< Unset: only where a path is given.
  std::string checkpoint_path;     ///< Empty: a name made from the input, in the working directory.
  double checkpoint_seconds = 600;

  /// The GPU's number. Unset: the caller's current one if it has set one, else by the rank.
  std::optional<int> device;
  bool strict = false;   ///< A warning about the input is an InputError.
  bool symmetry = true;  ///< Use the orbitals' labels, where the input has them.

  std::optional<Correction> method;  ///< Unset: the one that the input records, or else (T).
  bool bracket_t = false;            ///< Also compute [T], which has t2 alone.
  /// The tensors describe a supercell of so many cells. All energies, and `tolerance`, are of one.
  /// Unset: as many as the input records, or else 1.
  std::optional<std::int64_t> cells;

  /// A folder for the slices that memory cannot hold. Empty: none.
  std::string scratch;

  /// Solve CCSD from the vertex first. Any t1 and t2 that a caller gives are then its start.
  bool solve_ccsd = false;
  bool triples = true;  ///< Go on after CCSD.
  /// CCSD has converged when its energy changes by no more than this, in Hartree, and a step's norm
  /// is no more than the next. Unset: 1e-7, or half the `tolerance` if mixed; and 0.6 to 5 times
  /// it.
  std::optional<double> conv_tol;
  std::optional<double> conv_tol_normt;
  std::optional<std::int64_t> max_cycle;  ///< Iterations of one run. Unset: 100.
  std::optional<double> level_shift;      ///< Hartree. tercet raises it where it must.

  /// Solve CCSD's Λ equations too, within the same limits. Any l1 and l2 are then their start.
  bool solve_lambda = false;
  /// Differentiate the correlation energy by the Fock matrix and the vertex, which takes Λ.
  bool derivatives = false;
};

}  // namespace tercet
