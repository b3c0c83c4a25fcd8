#pragma once

#include <cstdint>
#include <vector>

#include "base/index.hpp"
#include "plan/task.hpp"

namespace tercet {

/// What is known of a job before the long load. With the method and precision, it names the file.
struct JobIdentity {
  Index no = 0;
  Index nv = 0;
  bool is_complex = false;
  std::uint64_t orbital_fingerprint = 0;  ///< Of ε and t1.
};

/// The state of a job: all that a checkpoint holds besides the job's identity.
struct Ledger {
  Index tile = 0;
  bool from_vertex = false;
  std::uint64_t fingerprint = 0;    ///< Of every tensor used.
  std::vector<FinishedTask> exact;  ///< Done in FP64. Sorted by task, none twice.
  std::vector<FinishedTask> rough;  ///< Done in low precision; likewise. May be NaN or infinite.
};

}  // namespace tercet
