#pragma once

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <optional>
#include <string>

#include "checkpoint/ledger.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace tercet::test {

/// A test case that runs with `ranks` = 1 and 3.
#define ON_1_AND_3_RANKS(name)                              \
  void name##_on(int ranks);                                \
  BOOST_AUTO_TEST_CASE(name##_on_1_rank) { name##_on(1); }  \
  BOOST_AUTO_TEST_CASE(name##_on_3_ranks) { name##_on(3); } \
  void name##_on(int ranks)

inline const Arguments at_every_step{"--checkpoint-seconds", "0.000001"};

/// 84 tasks, done in a moment.
Arguments water(const std::filesystem::path& folder = source_path("examples/water"));
/// Hundreds of steps in a second or two: time enough to interrupt it many times.
Arguments long_job();
/// Some ten seconds of work, never awaited to its end.
Arguments endless_job();

/// The report of a run that nothing disturbs, made once.
const Json& unbroken(const Arguments& arguments);

/// One command, run again and again in a working directory of its own. It is on the CPU, with one
/// thread a rank, unless the arguments say otherwise.
class Job {
 public:
  /// `wrapper` is a command that starts each rank.
  explicit Job(Arguments arguments, Arguments wrapper = {});

  [[nodiscard]] Process start(int ranks, const Arguments& more = {}) const;
  [[nodiscard]] Outcome run(int ranks, const Arguments& more = {}) const;
  /// Requires that the run ends with exit code 0.
  Json report(int ranks, const Arguments& more = {}) const;  // NOLINT(modernize-use-nodiscard)
  /// Runs to the end, and checks that all saved tasks were resumed, that the energy is the unbroken
  /// run's and that no file is left.
  void check_resumes(int ranks, const Arguments& more = {}) const;

  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }
  [[nodiscard]] bool left_nothing() const { return std::filesystem::is_empty(folder_.path()); }
  /// The folder's *.checkpoint; empty if it has none.
  [[nodiscard]] std::filesystem::path checkpoint() const;
  /// Throws if the checkpoint is damaged, which it may never be, even in mid-run.
  [[nodiscard]] Ledger saved() const;
  [[nodiscard]] Index saved_tasks() const { return std::ssize(saved().exact); }
  /// Requires that more than `tasks` get saved while the run lasts.
  void await_more_than(Index tasks, Process& run) const;

 private:
  Arguments arguments_;
  Arguments wrapper_;
  TemporaryFolder folder_;
};

void check_same_energies(const Json& found, const Json& expected);

/// Checks for exit code 2, one message with `cause` in it, and no report.
void check_refused(const Outcome& outcome, const std::string& cause);

}  // namespace tercet::test
