// Jobs that are asked to stop, and jobs that are not asked.

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "faults/failing_rank.hpp"
#include "faults/job.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

/// Checks that the run has stopped in good order, and that its checkpoint holds all it did.
void check_stopped(const Job& job, const Outcome& outcome) {
  BOOST_TEST_REQUIRE(outcome.exit_code == 75, outcome);
  const Json report = outcome.json();
  BOOST_TEST(report.flag("interrupted"));
  BOOST_TEST(report.integer("exit_code") == 75);
  BOOST_TEST(report.is_null("energy_t"));
  BOOST_TEST(report.text("checkpoint_path") == job.checkpoint().filename());
  BOOST_TEST(job.saved_tasks() == report.integer("tasks_resumed") + report.integer("tasks_done"));
}

void await_text(Process& run, const std::string& text) {
  BOOST_TEST_REQUIRE(run.wait_until([&] { return occurrences(run.err(), text) > 0; }), run.err());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stopping)

ON_1_AND_3_RANKS(each_signal_to_any_one_rank_saves_and_exits_with_75) {
  const Job job(long_job());
  int rank = 0;
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    const Index before = job.saved_tasks();
    Process run = job.start(ranks, {"-%", "1"});  // No save is due: only the stop writes the file.
    await_text(run, "Progress");
    run.signal_rank(rank++ % ranks, signal);
    check_stopped(job, run.wait());
    BOOST_TEST(job.saved_tasks() > before);
  }
  job.check_resumes(ranks);
}

ON_1_AND_3_RANKS(the_time_limit_or_a_signal_in_the_load_loses_no_saved_task) {
  const Job job(endless_job() + Arguments{"--checkpoint-path", "job.checkpoint"});
  job.report(1, {"--max-tasks", "2"});
  {
    Process loading = job.start(ranks);
    await_text(loading, "Resumed");
    loading.signal_all_ranks(SIGUSR1);
    check_stopped(job, loading.wait());
  }
  const Index before = job.saved_tasks();
  BOOST_TEST(before >= 2);
  const Outcome limited = job.run(ranks, {"--time-limit", "0:01"});
  check_stopped(job, limited);
  BOOST_TEST(limited.json().integer("tasks_resumed") == before);
}

BOOST_AUTO_TEST_CASE(a_run_killed_at_20_random_moments_ends_with_the_unbroken_energy) {
  const Job job(long_job() + at_every_step);
  std::mt19937 random(5);
  int ranks = 1;
  for (int kill = 0; kill < 20; ++kill) {
    ranks = (ranks + static_cast<int>(random() % 2)) % 3 + 1;  // Never as many as the last time.
    const Index before = job.saved_tasks();
    Process run = job.start(ranks);
    // Most kills wait for new work to be saved, so that they land in a step or in a save however
    // fast the machine is. The others land in the set-up, or soon after it.
    if (kill % 4 == 3) {
      await_text(run, "Resumed");
    } else {
      job.await_more_than(before + static_cast<Index>(random() % 400), run);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 5'000));
    run.signal_all_ranks(SIGKILL);

    const Outcome outcome = run.wait();
    BOOST_TEST_REQUIRE(outcome.exit_code != 0, outcome);
    BOOST_TEST(occurrences(outcome.err, " " + std::to_string(before) + " tasks from") == (kill > 0),
               outcome);
    BOOST_TEST_REQUIRE(job.saved_tasks() >= before);
    BOOST_TEST_MESSAGE("killed " << ranks << " ranks with " << job.saved_tasks() << " tasks saved");
  }
  job.check_resumes(2);
}

BOOST_AUTO_TEST_CASE(the_others_end_within_the_deadline_when_a_rank_is_stopped) {
  check_stopped_rank({.arguments = endless_job() + Arguments{"--cache", "off"}, .ranks = 3});
}

BOOST_AUTO_TEST_CASE(the_others_end_within_the_deadline_when_a_rank_is_killed) {
  check_killed_rank({.arguments = endless_job() + Arguments{"--cache", "off"}, .ranks = 3});
}

BOOST_AUTO_TEST_CASE(with_a_timeout_of_0_the_others_wait_for_a_stopped_rank) {
  const Job job(long_job() + at_every_step);
  Process run = job.start(3, {"--timeout", "0"});
  job.await_more_than(0, run);
  run.signal_rank(1, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  const Index before = job.saved_tasks();
  run.signal_rank(1, SIGCONT);
  job.await_more_than(before, run);
  run.signal_rank(2, SIGTERM);
  check_stopped(job, run.wait());
}

BOOST_AUTO_TEST_SUITE_END()
