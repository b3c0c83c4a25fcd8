#pragma once

#include "support/process.hpp"

namespace tercet::test {

/// A long job whose last rank is to fail in the loop.
struct FailingJob {
  Arguments arguments;
  int ranks = 2;
  int timeout = 3;  ///< Seconds; above any wait of a healthy job on a busy machine.
  Arguments wrapper{};
};

// Both check that the others end by themselves with exit code 4, naming a rank and an operation,
// and that the checkpoint survives.
void check_stopped_rank(const FailingJob& failing);
void check_killed_rank(const FailingJob& failing);

}  // namespace tercet::test
