#include "faults/job.hpp"

#include <cmath>
#include <fstream>
#include <map>
#include <utility>

#include "checkpoint/format.hpp"

namespace tercet::test {

namespace fs = std::filesystem;

Arguments water(const fs::path& folder) { return {folder, "--tile", "2"}; }

// Tiles of 1 make much work of an input that loads at once.
Arguments long_job() { return {"--no", "4", "--nv", "46", "--tile", "1"}; }

Arguments endless_job() {
  return {"--no", "12", "--nv", "32", "--tile", "1", "--occupied-tile", "1"};
}

const Json& unbroken(const Arguments& arguments) {
  static std::map<Arguments, Json> reports;
  if (!reports.contains(arguments)) {
    reports.emplace(arguments, Job(arguments).report(1, {"--nocheckpoint", "--threads", "2"}));
  }
  return reports.at(arguments);
}

Job::Job(Arguments arguments, Arguments wrapper)
    : arguments_(std::move(arguments)), wrapper_(std::move(wrapper)) {}

Process Job::start(int ranks, const Arguments& more) const {
  const Arguments defaults{"--backend", "cpu", "--threads", "1", "--json", "-"};
  return Process(wrapper_ + tercet_command(defaults + arguments_ + more),
                 {.ranks = ranks, .folder = folder_.path()});
}

Outcome Job::run(int ranks, const Arguments& more) const { return start(ranks, more).wait(); }

Json Job::report(int ranks, const Arguments& more) const {
  const Outcome outcome = run(ranks, more);
  BOOST_TEST_REQUIRE(outcome.exit_code == 0, outcome);
  return outcome.json();
}

void Job::check_resumes(int ranks, const Arguments& more) const {
  const Index before = saved_tasks();
  const Json resumed = report(ranks, more);
  BOOST_TEST(before > 0);
  BOOST_TEST(resumed.integer("tasks_resumed") == before);
  BOOST_TEST(resumed.integer("tasks_done") == resumed.integer("tasks") - before);
  check_same_energies(resumed, unbroken(arguments_));
  BOOST_TEST(left_nothing());
}

fs::path Job::checkpoint() const {
  for (const auto& entry : fs::directory_iterator(folder_.path())) {
    if (entry.path().extension() == ".checkpoint") return entry.path();
  }
  return {};
}

Ledger Job::saved() const {
  std::ifstream file(checkpoint(), std::ios::binary | std::ios::ate);
  if (!file) return {};
  const auto bytes = static_cast<std::uint64_t>(file.tellg());
  return checkpoint::decode(file.seekg(0), bytes).ledger;
}

void Job::await_more_than(Index tasks, Process& run) const {
  const bool got_there = run.wait_until([&] { return saved_tasks() > tasks; });
  BOOST_TEST_REQUIRE(got_there, "no more than " << tasks << " tasks were saved:\n" << run.err());
}

void check_same_energies(const Json& found, const Json& expected) {
  // What a restart promises. Each task's energy differs by rounding alone, and the order of their
  // sum is fixed.
  constexpr double relative = 1e-12;
  for (const std::string key : {"energy_t", "energy_ct"}) {
    if (key == "energy_ct" && !expected.has(key)) continue;
    const double energy = expected.number(key);
    BOOST_TEST(std::abs(found.number(key) - energy) < relative * std::abs(energy));
  }
}

void check_refused(const Outcome& outcome, const std::string& cause) {
  BOOST_TEST(outcome.exit_code == 2, outcome);
  BOOST_TEST(occurrences(outcome.err, cause) == 1, "expected once: " << cause << '\n' << outcome);
  BOOST_TEST(occurrences(outcome.out, "energy_t") == 0, outcome);
}

}  // namespace tercet::test
