#include <boost/test/unit_test.hpp>
#include <csignal>

#include "support/process.hpp"

namespace tercet::test {

BOOST_AUTO_TEST_CASE(a_program_runs_on_every_rank) {
  const Outcome run = run_program({"sh", "-c", "echo $WORD; echo low >&2"},
                                  {.ranks = 3, .environment = {"WORD=high"}});
  BOOST_TEST(run.exit_code == 0, run);
  BOOST_TEST(occurrences(run.out, "high") == 3, run);
  BOOST_TEST(occurrences(run.err, "low") == 3, run);
}

BOOST_AUTO_TEST_CASE(a_program_that_hangs_is_killed) {
  const Outcome run = run_program({"sleep", "100"}, {.timeout = 0.1});
  BOOST_TEST(run.timed_out);
  BOOST_TEST(run.exit_code == 128 + SIGKILL);
}

BOOST_AUTO_TEST_CASE(each_rank_can_be_signalled) {
  Process process({"sh", "-c", "trap 'exit 75' USR1; echo ready; while :; do sleep 0.05; done"},
                  {.ranks = 2});
  BOOST_TEST_REQUIRE(process.wait_until([&] { return occurrences(process.out(), "ready") == 2; }));
  process.signal_all_ranks(SIGUSR1);
  const Outcome run = process.wait();
  BOOST_TEST(run.exit_code == 75, run);
}

}  // namespace tercet::test
