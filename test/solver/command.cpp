#include <boost/test/unit_test.hpp>
#include <csignal>

#include "input/folder_output.hpp"
#include "input/synthetic.hpp"
#include "support/process.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

const Arguments one_thread{"--backend", "cpu", "--threads", "1"};
const Arguments job =
    one_thread + Arguments{"--no", "9", "--nv", "12", "--naux", "20", "--solve-ccsd"};
const Arguments tight{"--conv-tol", "1e-12", "--conv-tol-normt", "1e-10", "--json", "-"};

double total_of(const Outcome& outcome) {
  BOOST_TEST_REQUIRE(outcome.exit_code == 0, outcome);
  return outcome.json().number("energy_ccsd") + outcome.json().number("energy");
}

bool says(const Outcome& outcome, int code, const std::string& words) {
  return outcome.exit_code == code && occurrences(outcome.out + outcome.err, words) > 0;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_log_has_each_iteration_and_both_energies) {
  const Outcome outcome = run_tercet(job + Arguments{"--cT"});
  BOOST_TEST(outcome.exit_code == 0, outcome);
  BOOST_TEST(occurrences(outcome.out, "\nIteration ") > 4, outcome);
  BOOST_TEST(occurrences(outcome.out, ", residual ") == occurrences(outcome.out, "\nIteration "));
  for (const char* line :
       {"\nCCSD: -", "\nEnergy: -", "\nEnergy (cT): -", "\nMethod ", "\nMachine "})
    BOOST_TEST(occurrences(outcome.out, line) == 1, outcome);
}

BOOST_AUTO_TEST_CASE(a_job_goes_on_with_any_number_of_ranks_and_solves_ccsd_once) {
  const double expected = total_of(run_tercet(job + tight));
  const TemporaryFolder folder;
  const Arguments saved = job + tight + Arguments{"--checkpoint-path", "job", "--tile", "4"};
  const auto run = [&](int ranks, const Arguments& more) {
    return run_tercet(saved + more, {.ranks = ranks, .folder = folder.path()});
  };
  const Outcome first = run(3, {"--max-cycle", "3"});
  BOOST_TEST(first.exit_code == 5, first);
  BOOST_TEST(first.json().text("checkpoint_path") == "job.ccsd");
  const Outcome second = run(1, {"--max-tasks", "2"});
  BOOST_TEST(second.json().number("ccsd_iterations_resumed") == 3, second);
  BOOST_TEST(says(run(1, {"--conv-tol-normt", "1e-13"}), 2, "within looser limits"));
  const Outcome third = run(2, {});
  BOOST_TEST(std::abs(total_of(third) - expected) < 1e-10);
  BOOST_TEST(third.json().number("ccsd_iterations_resumed") ==
             second.json().number("ccsd_iterations"));
  BOOST_TEST(third.json().number("ccsd_iterations") == second.json().number("ccsd_iterations"));
  BOOST_TEST(third.json().number("tasks_resumed") == 2);
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

BOOST_AUTO_TEST_CASE(a_job_of_lambda_triples_solves_lambda_once) {
  const Arguments lambda =
      one_thread + tight + Arguments{"--no",         "3",        "--nv",   "8",      "--naux", "9",
                                     "--solve-ccsd", "--method", "lambda", "--tile", "2"};
  const Outcome whole = run_tercet(lambda);
  BOOST_TEST(whole.json().text("method") == "Lambda-(T)");
  BOOST_TEST(occurrences(whole.err, ": residual ") == whole.json().number("lambda_iterations"));
  const TemporaryFolder folder;
  const auto run = [&](int ranks, const Arguments& more) {
    return run_tercet(lambda + Arguments{"--checkpoint-path", "job"} + more,
                      {.ranks = ranks, .folder = folder.path()});
  };
  BOOST_TEST(total_of(whole) != total_of(run_tercet(lambda + Arguments{"--method", "t"})));
  BOOST_TEST(says(run(1, {"--max-cycle", "3"}), 5, "unconverged after 3 iterations of CCSD"));
  BOOST_TEST(run(1, {"--max-tasks", "2"}).json().flag("lambda_converged"));
  const Outcome last = run(2, {});
  BOOST_TEST(std::abs(total_of(last) - total_of(whole)) < 1e-10);
  BOOST_TEST(occurrences(last.err, ": residual ") == 0);
  BOOST_TEST(last.json().number("tasks_resumed") == 2);
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

BOOST_AUTO_TEST_CASE(a_killed_or_stopped_job_resumes_from_its_last_iteration) {
  const double expected = total_of(run_tercet(job + tight));
  for (const int signal : {SIGKILL, SIGTERM}) {
    const TemporaryFolder folder;
    const Arguments endless{"--conv-tol",           "1e-300",
                            "--max-cycle",          "100000",
                            "--checkpoint-seconds", signal == SIGKILL ? "0" : "1000"};
    Process process(tercet_command(job + endless), {.folder = folder.path()});
    BOOST_TEST_REQUIRE(
        process.wait_until([&] { return occurrences(process.out(), "Iteration") > 2; }));
    process.signal_all_ranks(signal);
    BOOST_TEST(process.wait().exit_code == (signal == SIGKILL ? 128 + signal : 75));
    const Outcome resumed = run_tercet(job + tight, {.ranks = 2, .folder = folder.path()});
    BOOST_TEST(resumed.json().number("ccsd_iterations_resumed") >= 2);
    BOOST_TEST(std::abs(total_of(resumed) - expected) < 1e-10);
  }
}

BOOST_AUTO_TEST_CASE(amplitudes_that_are_damaged_or_of_another_vertex_are_refused_and_kept) {
  const TemporaryFolder folder;
  const SyntheticInput input{.no = 2, .nv = 5, .naux = 7, .has_amplitudes = false};
  save_folder(*open_synthetic(input), folder / "input", nullptr, [] {});
  const auto run = [&](const Arguments& more) {
    return run_tercet(one_thread + Arguments{"input", "--checkpoint-path", "job"} + more,
                      {.folder = folder.path()});
  };
  BOOST_TEST(says(run({}), 2, "--solve-ccsd makes the amplitudes"));
  BOOST_TEST(says(run({"--solve-ccsd", "--notriples"}), 0, "job.ccsd; a run with triples"));
  const std::string sound = read_file(folder / "job.ccsd");
  for (const std::size_t place :
       {std::size_t{3}, std::size_t{40}, sound.size() / 2, sound.size() - 1}) {
    std::string bytes = sound;
    bytes[place] ^= 4;
    write_file(folder / "job.ccsd", bytes);
    BOOST_TEST(says(run({"--solve-ccsd"}), 2, "is damaged"));
    BOOST_TEST((read_file(folder / "job.ccsd") == bytes));
  }
  write_file(folder / "job.ccsd", sound.substr(0, sound.size() - 24));
  BOOST_TEST(says(run({"--solve-ccsd"}), 2, "cannot be read to its end"));

  write_file(folder / "job.ccsd", sound);
  std::string header = read_file(folder / "input/CoulombVertex.yaml");
  write_file(folder / "input/CoulombVertex.yaml",
             header.replace(header.find("unit: 1"), 7, "unit: 1.001"));
  BOOST_TEST(says(run({"--solve-ccsd"}), 2, "the vertex or the Fock matrix differs"));
}

BOOST_AUTO_TEST_CASE(a_vertex_that_is_cut_short_or_not_finite_is_refused) {
  const TemporaryFolder folder;
  save_folder(*open_synthetic({.no = 3, .nv = 8, .naux = 7, .has_amplitudes = false}),
              folder.path(), nullptr, [] {});
  const std::string sound = read_file(folder / "CoulombVertex.elements");
  const auto run_with = [&](std::size_t place, std::size_t count, char byte) {
    write_file(folder / "CoulombVertex.elements",
               std::string(sound).replace(place, count, count, byte));
    return run_tercet(one_thread + Arguments{folder.path(), "--solve-ccsd"});
  };
  BOOST_TEST(says(run_with(sound.size() - 616, 616, 0), 2, "written to its end"));
  BOOST_TEST(says(run_with(8, 8, '\xff'), 2, "found NaN at [1,0,0]"));
}

BOOST_AUTO_TEST_CASE(a_fermi_energy_beyond_all_states_is_refused) {
  const TemporaryFolder folder;
  save_folder(*open_synthetic({.no = 1, .nv = 1, .naux = 3, .has_amplitudes = false}),
              folder.path(), nullptr, [] {});
  for (const char* name : {"EigenEnergiesH.yaml", "EigenEnergiesP.yaml"})
    std::filesystem::remove(folder / name);
  write_file(folder / "EigenEnergies.elements", "-1\n1\n");
  const auto run_with = [&](const std::string& fermi) {
    write_file(folder / "EigenEnergies.yaml",
               "type: Tensor\nscalarType: Real64\ndimensions: [length: 2]\nunit: 1\n"
               "elements: {type: TextFile}\nmetaData: {fermiEnergy: " +
                   fermi + "}\n");
    return run_tercet(one_thread + Arguments{folder.path(), "--solve-ccsd", "--nocheckpoint"});
  };
  BOOST_TEST(says(run_with("0"), 0, "No = 1, Nv = 1"));
  BOOST_TEST(says(run_with("100"), 2, "no state above the fermiEnergy"));
  BOOST_TEST(says(run_with("-100"), 2, "no state below the fermiEnergy"));
}

BOOST_AUTO_TEST_CASE(flags_that_do_not_go_together_are_refused) {
  const Arguments sizes = one_thread + Arguments{"--no", "2", "--nv", "3"};
  BOOST_TEST(says(run_tercet(sizes + Arguments{"--solve-ccsd"}), 2, "needs a vertex"));
  BOOST_TEST(says(run_tercet(sizes + Arguments{"--max-cycle", "3"}), 2, "need solve_ccsd"));
  BOOST_TEST(says(run_tercet(job + Arguments{"--integrals", "stored"}), 2, "from the vertex"));
  BOOST_TEST(says(run_tercet(job + Arguments{"--notriples", "--cT"}), 2, "turned off"));
  BOOST_TEST(says(run_tercet(job + Arguments{"--method", "qcisd"}), 2, "does not give"));
}

BOOST_AUTO_TEST_CASE(a_dry_run_plans_both_steps_and_more_ranks_hold_more) {
  const auto plan = [](const Arguments& more) {
    return run_tercet(Arguments{"--solve-ccsd", "--dry-run", "--json", "-"} + more);
  };
  const Outcome large =
      plan({"--no", "60", "--nv", "600", "--naux", "1800", "--ranks", "16", "--memory", "30G"});
  BOOST_TEST_REQUIRE(large.exit_code == 0, large);
  BOOST_TEST(large.json().number("ccsd_host_bytes") + large.json().number("host_bytes") == 0);
  BOOST_TEST(large.json().number("ccsd_pool_bytes") > 0);
  BOOST_TEST(large.json().number("tasks") > 0);
  const auto fewest = static_cast<int>(large.json().number("fewest_ranks"));
  const Outcome too_few = plan({"--no", "60", "--nv", "600", "--naux", "1800", "--memory", "30G",
                                "--ranks", std::to_string(fewest - 1)});
  BOOST_TEST(too_few.exit_code == 3, too_few);
  BOOST_TEST(says(plan({"--no", "9000", "--nv", "20000", "--naux", "9"}), 3, "memory for CCSD"));
}
