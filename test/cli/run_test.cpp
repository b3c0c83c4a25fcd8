#include <filesystem>
#include <map>

#include "cli/checks.hpp"
#include "support/skip.hpp"

namespace tercet::test {

namespace fs = std::filesystem;

BOOST_AUTO_TEST_CASE(water_has_the_energy_that_pyscf_gave) {
  for (const int ranks : {1, 3}) {
    const TemporaryFolder here;
    const Outcome run = succeeds({source_path("examples/water"), "--json", "report.json"},
                                 {.ranks = ranks, .folder = here.path()});
    const Json report(read_file(here / "report.json"));
    BOOST_TEST(std::abs(printed(run, "Energy") - water_energy()) < energy_tolerance);
    BOOST_TEST(printed(run, "Energy") == report.number("energy_t"));
    for (const char* key : {"energy_ct", "energy_aab", "group", "checkpoint_path", "error"}) {
      BOOST_TEST(report.is_null(key), key);
    }
    BOOST_TEST(report.text("reference") == "restricted");
    BOOST_TEST(report.integer("exit_code") == 0);
    BOOST_TEST(report.integer("ranks") == ranks);
    BOOST_TEST(!report.flag("synthetic"));
    BOOST_TEST(occurrences(run.out, "Plan ") == 1, run);
    BOOST_TEST(occurrences(run.out, "\r") == 0, run);
    fs::remove(here / "report.json");
    BOOST_TEST(fs::is_empty(here.path()));
  }
}

BOOST_AUTO_TEST_CASE(the_report_says_what_the_flags_asked_for) {
  const Json report =
      report_of(small_job + Arguments{"--cT", "--complex", "--occupied-tile", "2", "--threads", "2",
                                      "--memory", "50M", "--transport", "mpi", "--cache", "off",
                                      "--cpu-gemm", "blas"},
                {.ranks = 3});
  const std::map<std::string, int> counts{
      {"no", 3},          {"nv", 8},      {"ranks", 3},         {"tile", 3},         {"tasks", 10},
      {"tasks_done", 10}, {"threads", 2}, {"tasks_resumed", 0}, {"occupied_tile", 2}};
  for (const auto& [key, count] : counts) BOOST_TEST(report.integer(key) == count, key);
  for (const char* key : {"complete", "complex", "synthetic"}) BOOST_TEST(report.flag(key), key);
  for (const char* key :
       {"setup_seconds", "seconds", "gflops", "pool_bytes", "bytes_sent_in_loop"}) {
    BOOST_TEST(report.number(key) > 0, key);
  }
  BOOST_TEST(report.number("energy_ct") != report.number("energy_t"));
  BOOST_TEST(report.integer("pool_bytes") <= 50 << 20);
  BOOST_TEST(report.integer("bytes_sent") > report.integer("bytes_sent_in_loop"));
  BOOST_TEST(report.number("wait_seconds/least") <= report.number("wait_seconds/most"));
  BOOST_TEST(report.text("backend") == "cpu");
  BOOST_TEST(report.text("transport") == "mpi");
  check_says(report.text("device"), "BLAS");
}

BOOST_AUTO_TEST_CASE(synthetic_input_is_labelled_and_follows_its_seed) {
  const Outcome first = succeeds(small_job);
  const Outcome second = succeeds(small_job + Arguments{"--seed", "0", "--seed", "7"});
  check_says(second.out, "synthetic, seed 7");
  BOOST_TEST(std::abs(printed(first, "Energy") - printed(second, "Energy")) > 1e-6);
}

BOOST_AUTO_TEST_CASE(a_synthetic_vertex_and_its_stored_integrals_agree) {
  const Json vertex = report_of(small_job + Arguments{"--naux", "9"});
  const Json stored = report_of(small_job + Arguments{"--naux", "9", "--integrals", "stored"});
  BOOST_TEST(vertex.integer("naux") == 9);
  BOOST_TEST(stored.integer("naux") == 0);
  BOOST_TEST(std::abs(vertex.number("energy_t") - stored.number("energy_t")) < energy_tolerance);
}

BOOST_AUTO_TEST_CASE(mixed_precision_prints_its_error_beside_the_energy) {
  const Outcome run = succeeds(on_cpu + Arguments{"--no", "3", "--nv", "24", "--tile", "2",
                                                  "--precision", "mixed", "--tolerance", "1e-8"});
  BOOST_TEST(printed(run, "Energy") < 0);
  BOOST_TEST(printed(run, "Error estimate") <= 1e-8);
}

BOOST_AUTO_TEST_CASE(a_run_cut_short_reports_its_rate_and_no_energy) {
  for (const int ranks : {1, 3}) {
    const Outcome run =
        succeeds(small_job + Arguments{"--max-tasks", "2", "--json", "-"}, {.ranks = ranks});
    const Json report = run.json();
    BOOST_TEST(!report.flag("complete"));
    BOOST_TEST(report.is_null("energy_t"));
    BOOST_TEST(report.integer("tasks_done") == 2 * ranks);
    BOOST_TEST(report.number("gflops") > 0);
    BOOST_TEST(occurrences(run.err, "Energy") == 0, run);
  }
}

BOOST_AUTO_TEST_CASE(any_path_leaves_the_json_valid) {
  const TemporaryFolder here;
  fs::create_directory_symlink(source_path("examples/water"), here / "a \"b\"\\\né\xe9");
  const Json report = report_of(on_cpu + Arguments{"a \"b\"\\\né\xe9"}, {.folder = here.path()});
  BOOST_TEST(report.text("folder") == "a \"b\"\\\né\uFFFD");
}

BOOST_AUTO_TEST_CASE(the_time_limit_exits_with_75_and_nocheckpoint_saves_nothing) {
  const TemporaryFolder here;
  const Outcome run = run_tercet(endless_job + Arguments{"--time-limit", "0:01", "--nocheckpoint"},
                                 {.folder = here.path()});
  BOOST_TEST(run.exit_code == 75, run);
  BOOST_TEST(fs::is_empty(here.path()));
}

BOOST_AUTO_TEST_CASE(a_terminal_gets_one_updating_line) {
  if (run_program({"script", "--version"}).exit_code != 0) return skip("no script(1)");
  const Outcome run = run_program(
      {"script", "-qec", R"("$TERCET" --backend cpu --no 3 --nv 8 --tile 3)", "/dev/null"},
      {.environment = {"TERM=xterm", "SHELL=/bin/sh", "TERCET=" + build_path("tercet").string()}});
  BOOST_TEST_REQUIRE(run.exit_code == 0, run);
  BOOST_TEST(occurrences(run.out, "Progress") > 0, run);
  BOOST_TEST(occurrences(run.out, "FLOP/s\r\033[K") == occurrences(run.out, "Progress"), run);
}

BOOST_AUTO_TEST_CASE(a_dry_run_plans_for_gpus_and_says_what_it_assumed) {
  const Outcome run =
      succeeds({"--no", "40", "--nv", "400", "--dry-run", "--ranks", "8", "--memory", "16G",
                "--gemm-rate", "10T", "--bandwidth", "12.5G", "--latency", "2us", "--json", "-"});
  const Json plan = run.json();
  BOOST_TEST(plan.flag("model"));
  BOOST_TEST(plan.text("backend") == "cuda");
  BOOST_TEST(plan.integer("ranks") == 8);
  BOOST_TEST(plan.integer("pool_bytes") <= std::int64_t{16} << 30);
  BOOST_TEST(plan.number("predicted_seconds") >= plan.number("flop") / (8 * 10e12));
  // ⟨ab|ci⟩ alone is 19 GiB.
  BOOST_TEST(plan.integer("fewest_ranks") >= 2);
  for (const char* part : {"10 TFLOP/s", "12.5 GB/s", "2 us", "16G", "a model"}) {
    check_says(run.err, part);
  }
}

BOOST_AUTO_TEST_CASE(a_dry_run_includes_the_load_and_allows_for_mixed_precision) {
  const Arguments job{"--no", "40", "--nv", "400", "--dry-run", "--json", "-"};
  const Json fp64 = succeeds(job).json();
  const Json mixed = succeeds(job + Arguments{"--precision", "mixed"}).json();
  const double load = fp64.number("predicted_load_seconds");
  BOOST_TEST(load > 0);
  BOOST_TEST(fp64.number("predicted_total_seconds") == load + fp64.number("predicted_seconds"));
  BOOST_TEST(mixed.text("precision") == "mixed");
  // The model takes FP16 to be at most 8 times as fast, and the sample comes on top.
  BOOST_TEST(mixed.number("predicted_seconds") > fp64.number("predicted_seconds") / 8);
  BOOST_TEST(mixed.number("predicted_seconds") < fp64.number("predicted_seconds") / 4);
}

BOOST_AUTO_TEST_CASE(a_dry_run_under_a_launcher_prints_once_for_its_ranks) {
  const Outcome run =
      succeeds(on_cpu + Arguments{source_path("examples/water"), "--dry-run"}, {.ranks = 3});
  BOOST_TEST(occurrences(run.out, "3 ranks, each 16 CPU threads") == 1, run);
  BOOST_TEST(occurrences(run.out, "Energy") == 0, run);
}

BOOST_AUTO_TEST_CASE(a_shell_of_srun_gets_answers_without_its_other_ranks) {
  // What srun -n4 --pty leaves, less the socket over which MPI would wait for the other three.
  const Launch shell{
      .environment = {"SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0", "SLURM_PTY_PORT=1"}};
  check_says(succeeds({"--help"}, shell).out, "Exit codes");
  check_says(succeeds({"--version"}, shell).out, TERCET_VERSION);
  BOOST_TEST(report_of(small_job + Arguments{"--dry-run"}, shell).integer("ranks") == 4);
  check_fails(run_tercet({"--tiel"}, shell), 2, "--tiel");
}

BOOST_AUTO_TEST_CASE(help_and_version_are_printed_once) {
  for (const int ranks : {1, 3}) {
    BOOST_TEST(occurrences(succeeds({"--help"}, {.ranks = ranks}).out, "Exit codes") == 1);
  }
  const Outcome run = succeeds({"--version"});
  for (const char* part : {TERCET_VERSION, "MPI ", "BLAS ", "CUDA ", "NCCL "}) {
    check_says(run.out, part);
  }
}

}  // namespace tercet::test
