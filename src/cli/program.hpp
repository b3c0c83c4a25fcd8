#pragma once

#include <functional>
#include <optional>

#include "comm/communicator.hpp"

namespace tercet::cli {

namespace exit_code {
constexpr int done = 0;
constexpr int bad_input = 2;
constexpr int out_of_memory = 3;
constexpr int failure = 4;
constexpr int interrupted = 75;  ///< EX_TEMPFAIL: run it again.
}  // namespace exit_code

/// What a command line asks for.
struct Job {
  std::function<int(Communicator&)> work;  ///< Runs on every rank, and returns the exit code.
  /// Without it, MPI starts only under a launcher: a login node may forbid it.
  bool needs_mpi = true;
  std::optional<double> timeout{};  ///< As in `Options`.
};

/// All of a `main`. Calls `parse` before MPI starts, then runs its job and ends MPI. An error from
/// either is printed once and becomes the exit code, and leaves no rank waiting.
int run_program(int argc, char** argv, const std::function<Job()>& parse);

}  // namespace tercet::cli
