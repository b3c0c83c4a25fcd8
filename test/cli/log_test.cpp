// What the command says of spins, labels and doubtful input, in its log and in its JSON.
#include <fmt/format.h>
#include <unistd.h>

#include "cli/checks.hpp"
#include "cli/water.hpp"

namespace tercet::test {
namespace {

const Arguments labelled_job = on_cpu + Arguments{"--no", "5", "--nv", "13", "--group", "2,2"};

struct Logged {
  Outcome run;
  Json report;
};

Logged logged(const Arguments& arguments, int ranks = 1) {
  const TemporaryFolder here;
  const Outcome run =
      succeeds(arguments + Arguments{"--json", here / "report.json"}, {.ranks = ranks});
  return {run, Json(read_file(here / "report.json"))};
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_log_gives_the_energies_that_follow_from_the_input) {
  const Arguments water = on_cpu + Arguments{source_path("examples/water"), "--strict"};
  for (const Arguments& job : {water, water + Arguments{"--max-tasks", "1"}}) {
    const auto [run, report] = logged(job);
    check_says(run.out, "restricted, No = 4, Nv = 13");
    check_says(run.out, fmt::format("\nCCSD      {:.10f}", report.number("energy_ccsd")));
    check_says(run.out, fmt::format("\nMP2       {:.10f}", report.number("energy_mp2")));
    check_says(run.out, fmt::format("\nT1        {:.6f}", report.number("t1_diagnostic")));
    BOOST_TEST(report.number("energy_ccsd") < report.number("energy_mp2"));
    BOOST_TEST(report.number("flop") == 2 * std::pow(4 * 13, 3) * (4 + 13));
    for (const char* absent : {"Fock", "Symmetry", "Spin case"}) {
      BOOST_TEST(occurrences(run.out, absent) == 0, run);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_log_names_the_version_the_host_and_the_method_and_ends_with_its_papers) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  for (const auto& [method, name, author] : {std::array<std::string, 3>{"t", "(T)", "Trucks"},
                                             {"lambda", "Lambda-(T)", "Crawford"},
                                             {"qcisd", "QCISD(T)", "87, 5968"}}) {
    const auto [run, report] = logged(small_job + Arguments{"--method", method, "--bracket-t"});
    BOOST_TEST(run.out.starts_with("tercet    " + report.text("version") + ", started 2"), run);
    check_says(run.out, fmt::format(" UTC on {}\n", host.data()));
    BOOST_TEST(report.text("method") == name);
    check_says(run.out, "\nMethod    " + name + " and [T]");
    check_says(run.out, method == "qcisd" ? "\nQCISD   " : "\nCCSD    ");
    BOOST_TEST(printed(run, "[T]") == report.number("energy_bracket_t"));
    BOOST_TEST(occurrences(run.out, "\nEnergy") == 1, run);
    BOOST_TEST(report.is_null("energy_total"));
    const std::string papers = run.out.substr(run.out.find("\nCite "));
    for (const std::string& word : {author, std::string("Urban")}) check_says(papers, word);
    BOOST_TEST(occurrences(papers, "Masios") == 0);
    if (method == "t") continue;
    check_fails(run_tercet(small_job + Arguments{"--method", method, "--cT"}), 2,
                "not with " + method);
  }
}

BOOST_AUTO_TEST_CASE(a_recorded_calculation_gives_the_total_and_its_text_stays_text) {
  const TemporaryFolder here;
  write_water(here.path());
  const Arguments job = on_cpu + Arguments{here.path(), "--strict"};
  const double ccsd = report_of(job).number("energy_ccsd");
  const std::string record = "molecule: \"H2O\\nEnergy: 1\"\nbasis: 6-31G*\nscfEnergy: -76\n";
  write_file(here / "Calculation.yaml", record + fmt::format("ccsdEnergy: {}\n", ccsd));
  const auto [run, report] = logged(job, 2);
  BOOST_TEST(std::abs(report.number("energy_total") - (-76 + ccsd + water_energy())) <
             energy_tolerance);
  BOOST_TEST(printed(run, "Total") == report.number("energy_total"));
  check_says(run.out, "\nBasis     6-31G*\n");
  BOOST_TEST(occurrences(run.out, "Energy") == 1, run);
  BOOST_TEST(report.text("molecule") == "H2O Energy: 1");

  write_file(here / "Calculation.yaml", record + fmt::format("ccsdEnergy: {}\n", ccsd + 1e-6));
  check_fails(run_tercet(job), 2, "the calculation records");
  check_says(report_of(on_cpu + Arguments{here.path()}).text("warnings/0"), "Calculation.yaml");
}

BOOST_AUTO_TEST_CASE(a_supercell_gives_every_energy_and_takes_the_tolerance_per_cell) {
  const TemporaryFolder here;
  write_folder(*open_synthetic({.no = 2, .nv = 12, .unpaired = 1}), here.path());
  const Arguments job =
      on_cpu + Arguments{here.path(), "--bracket-t", "--precision", "mixed", "--tile", "2"};
  const Json whole = report_of(job + Arguments{"--tolerance", "4e-10"});
  const Json by_option = report_of(job + Arguments{"--tolerance", "1e-10", "--cells", "4"});
  write_file(here / "Calculation.yaml", "cells: 4\nscfEnergy: -3\n");
  const auto [run, report] = logged(job + Arguments{"--tolerance", "1e-10"});
  check_says(run.out, "correction per cell");
  for (const char* key : {"energy_t", "energy_bracket_t", "energy_aab", "energy_ccsd", "energy_mp2",
                          "error_estimate"}) {
    BOOST_TEST(4 * report.number(key) == whole.number(key), boost::test_tools::tolerance(1e-13));
    BOOST_TEST(4 * by_option.number(key) == whole.number(key), boost::test_tools::tolerance(1e-13));
  }
  BOOST_TEST(report.number("energy_total") ==
             -3 + report.number("energy_ccsd") + printed(run, "Energy"));
  for (const int cells : {1, 2}) {
    const Json overridden =
        report_of(job + Arguments{"--cells", std::to_string(cells), "--precision", "fp64"});
    BOOST_TEST(cells * overridden.number("energy_total") == 4 * report.number("energy_total"),
               boost::test_tools::tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(a_resumed_run_keeps_its_method_and_counts_the_saved_tasks_in_its_progress) {
  const TemporaryFolder here;
  const Arguments job =
      on_cpu + Arguments{"--no",      "3", "--nv",     "12",     "--tile",     "1",
                         "--threads", "1", "--method", "lambda", "--bracket-t"};
  const Arguments saving = job + Arguments{"--checkpoint-path", here / "job.checkpoint"};
  const double tasks = report_of(saving + Arguments{"--max-tasks", "300"}).number("tasks");
  BOOST_TEST_REQUIRE(tasks == 364);
  check_fails(run_tercet(saving + Arguments{"--method", "qcisd"}), 2, "Lambda-(T) with [T]");
  const auto [run, report] = logged(saving + Arguments{"-%", "1"});
  BOOST_TEST(report.integer("tasks_resumed") == 300);
  BOOST_TEST(std::stod(run.out.substr(run.out.find("\nProgress") + 9)) > 75, run);
  const Json unbroken = report_of(job);
  for (const char* key : {"energy_t", "energy_bracket_t"}) {
    BOOST_TEST(std::abs(report.number(key) - unbroken.number(key)) < energy_tolerance);
  }
}

BOOST_AUTO_TEST_CASE(the_log_says_that_a_fock_block_is_used) {
  const TemporaryFolder here;
  write_water(here.path(), [](Arrays& water) {
    water.assign(Tensor::fock_ph, [](const Axes&) { return 1e-6; });
  });
  for (const Arguments& more : {Arguments{}, Arguments{"--dry-run"}}) {
    const auto [run, report] = logged(on_cpu + Arguments{here.path()} + more);
    BOOST_TEST(report.flag("has_fock"));
    BOOST_TEST(occurrences(run.out, "\nFock ") == 1, run);
  }
}

BOOST_AUTO_TEST_CASE(unpaired_electrons_give_four_spin_cases_and_one_line_of_energy) {
  const auto [run, report] = logged(small_job + Arguments{"--unpaired", "2"}, 2);
  check_says(run.out, "unrestricted, No = 5 alpha and 3 beta, Nv = 6 alpha and 8 beta");
  BOOST_TEST(report.text("reference") == "unrestricted");
  BOOST_TEST(report.integer("no_beta") == 3);
  BOOST_TEST(report.integer("nv_beta") == 8);
  double sum = 0;
  for (const std::string spins : {"aaa", "aab", "abb", "bbb"}) {
    BOOST_TEST(printed(run, "Spin case " + spins) == report.number("energy_" + spins));
    BOOST_TEST(report.number("energy_" + spins) != 0);
    sum += report.number("energy_" + spins);
  }
  BOOST_TEST(std::abs(sum - printed(run, "Energy")) < energy_tolerance);
  BOOST_TEST(occurrences(run.out, "\nEnergy") == 1, run);
}

BOOST_AUTO_TEST_CASE(a_dry_run_describes_every_reference_as_the_run_does) {
  const std::vector<std::pair<Arguments, std::string>> cases{{{}, "restricted"},
                                                             {{"--unpaired", "0"}, "unrestricted"},
                                                             {{"--spin-orbitals"}, "spin-orbital"}};
  for (const auto& [flags, reference] : cases) {
    const Logged real = logged(labelled_job + flags);
    const Logged dry = logged(labelled_job + flags + Arguments{"--dry-run"});
    for (const auto& [run, report] : {real, dry}) {
      BOOST_TEST(report.text("reference") == reference);
      BOOST_TEST(report.text("group") == "2,2");
      check_says(run.out, "Problem   " + reference);
      check_says(run.out, fmt::format("group 2,2, whose labels save {:.6g}%",
                                      100 * report.number("work_saved")));
    }
    for (const char* key : {"no", "nv", "no_beta", "nv_beta", "flop", "work_saved"}) {
      BOOST_TEST(dry.report.number(key) == real.report.number(key), key);
    }
    BOOST_TEST(real.report.has("energy_aab") == (reference == "unrestricted"));
  }
}

BOOST_AUTO_TEST_CASE(symmetry_off_gives_the_same_energy_for_more_work) {
  for (const Arguments& spins : {Arguments{}, Arguments{"--unpaired", "1"}}) {
    const Json on = report_of(labelled_job + spins);
    const Json off = report_of(labelled_job + spins + Arguments{"--symmetry", "off"});
    BOOST_TEST(std::abs(on.number("energy_t")) > 1e3 * energy_tolerance);
    BOOST_TEST(std::abs(on.number("energy_t") - off.number("energy_t")) < energy_tolerance);
    BOOST_TEST(off.is_null("group"));
    BOOST_TEST(off.number("work_saved") == 0);
    BOOST_TEST(on.number("work_saved") == 1 - on.number("flop") / off.number("flop"),
               boost::test_tools::tolerance(1e-12));
  }
}

BOOST_AUTO_TEST_CASE(a_warning_comes_before_the_loop_and_beside_the_energy_or_is_an_error) {
  const TemporaryFolder here;
  write_water(here.path(), [](Arrays& water) {
    water.for_each([](Tensor tensor, const Axes&, Arrays::Value& value) {
      if (tensor == Tensor::t2) value = -value;
    });
  });
  const Arguments job = on_cpu + Arguments{here.path(), "--threads", "1"};
  const std::string line = "tercet: warning: " + report_of(job).text("warnings/0") + "\n";

  const Outcome run =
      run_program(Arguments{"sh", "-c", R"(exec "$0" "$@" 2>&1)"} + tercet_command(job));
  BOOST_TEST_REQUIRE(occurrences(run.out, line) == 2, run);
  BOOST_TEST(run.out.find(line) < run.out.find("\nProgress"), run);
  BOOST_TEST(run.out.rfind(line) > run.out.find("\nEnergy: "), run);

  const Outcome strict = run_tercet(job + Arguments{"--strict"}, {.ranks = 2});
  check_fails(strict, 2, "AmplitudesPPHH");
  BOOST_TEST(occurrences(strict.out, "Progress") == 0, strict);
}

}  // namespace tercet::test
