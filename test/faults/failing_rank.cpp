#include "faults/failing_rank.hpp"

#include <mpi.h>

#include <csignal>

#include "base/stopwatch.hpp"
#include "faults/job.hpp"

namespace tercet::test {
namespace {

/// A launcher that sees a rank die ends the others itself, which would hide a hang in tercet. This
/// shell stands between them: at SIGUSR2 it kills its rank and lingers, as if the node had gone
/// dark.
const Arguments silent_death{
    "sh", "-c", R"("$@" & rank=$!; trap 'kill -KILL $rank; exec sleep 150' USR2; wait $rank)",
    "sh"};

Outcome fail_last_rank(const FailingJob& failing, const Arguments& wrapper, int signal) {
  const Job job(failing.arguments + at_every_step, wrapper + failing.wrapper);
  Process run = job.start(failing.ranks, {"--timeout", std::to_string(failing.timeout)});
  job.await_more_than(0, run);
  run.signal_rank(failing.ranks - 1, signal);
  const Stopwatch since_failure;
  const Outcome outcome = run.wait();
  BOOST_TEST_MESSAGE("ended " << since_failure.seconds() << " s after the failure: " << outcome);

  // Aborting takes a launcher some seconds. A hang would last for minutes.
  BOOST_TEST(since_failure.seconds() < failing.timeout + 20, outcome);
  BOOST_TEST(occurrences(outcome.out, "energy_t") == 0, outcome);
  BOOST_TEST(job.saved_tasks() > 0);
  return outcome;
}

void check_own_verdict(const Outcome& outcome) {
  BOOST_TEST(outcome.exit_code == 4, outcome);
  BOOST_TEST(occurrences(outcome.err, "tercet: error: rank ") > 0, outcome);
  BOOST_TEST(occurrences(outcome.err, " failed in ") > 0, outcome);
}

}  // namespace

void check_stopped_rank(const FailingJob& failing) {
  const Outcome outcome = fail_last_rank(failing, {}, SIGSTOP);
  check_own_verdict(outcome);
  const std::string deadline = "within " + std::to_string(failing.timeout) + " s";
  BOOST_TEST(occurrences(outcome.err, deadline) > 0, outcome);
}

void check_killed_rank(const FailingJob& failing) {
  // UCX calls abort() if a rank dies while its memory is being read directly, before tercet can
  // speak.
  const Arguments no_direct_reads{"env", "UCX_TLS=^cma"};
  const Outcome outcome = fail_last_rank(failing, silent_death + no_direct_reads, SIGUSR2);
#ifdef OPEN_MPI
  // Its runtime has a socket to each rank, so it may see the death all the same and abort first.
  BOOST_TEST(outcome.exit_code != 0, outcome);
  if (occurrences(outcome.err, "tercet: error") == 0) return;
#endif
  check_own_verdict(outcome);
}

}  // namespace tercet::test
