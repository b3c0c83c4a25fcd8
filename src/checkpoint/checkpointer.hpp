#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/index.hpp"
#include "comm/communicator.hpp"
#include "plan/task.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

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

/// Decides where and when a job is saved. Rank 0 alone touches the file. With checkpoints off, it
/// does nothing.
class Checkpointer {
 public:
  /// Claims the file, checks that it can be written and reads it if it exists. Collective. Throws
  /// InputError if it is damaged, or of another job, method, precision or requested tile.
  Checkpointer(const Options& options, const JobIdentity& job, const Communicator& comm,
               const Observer& observer);
  ~Checkpointer();
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;

  /// Hands over what the file held, the same on all ranks.
  [[nodiscard]] std::optional<Ledger> take_saved();
  /// After the load: throws InputError if the file was of tensors with another fingerprint.
  void verify(std::uint64_t fingerprint) const;

  /// Whether it is time to save. Only ever true on rank 0.
  [[nodiscard]] bool due() const;
  /// Replaces the file atomically. A failure is a warning. Does not communicate.
  void save(const Ledger& ledger);
  /// The job is complete: removes the file. Does not communicate.
  void discard();
  /// On rank 0, the file's path if it exists now; else empty.
  [[nodiscard]] std::string saved_path() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tercet
