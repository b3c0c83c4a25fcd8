// The NVTX ranges, as a profiler would get them.

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <fstream>
#include <set>

#include "support/process.hpp"
#include "support/skip.hpp"

using namespace tercet::test;
using boost::test_tools::per_element;
namespace fs = std::filesystem;

namespace {

/// What one thread pushed, in order. A range is named by its whole stack, as in "loop/gemms".
using Ranges = std::vector<std::string>;
using Names = std::set<std::string>;

/// Checks on the way that pushes and pops balance. Other domains, such as NCCL's, are passed over.
Ranges read_ranges(const fs::path& record) {
  const std::string push = "+tercet:";
  Ranges ranges;
  Ranges stack;
  std::ifstream file(record);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(push)) {
      stack.push_back((stack.empty() ? "" : stack.back() + "/") + line.substr(push.size()));
      ranges.push_back(stack.back());
    } else if (line == "-tercet") {
      BOOST_TEST_REQUIRE(!stack.empty());
      stack.pop_back();
    }
  }
  BOOST_TEST(stack.empty());
  return ranges;
}

struct Recording {
  int exit_code = 0;
  std::vector<Ranges> main_threads;  ///< One for each rank.
  std::vector<Ranges> other_threads;
};

Recording profile(const Arguments& arguments, int ranks = 1) {
  const TemporaryFolder records;
  const std::string recorder = build_path("test/nvtx/recorder.so");
  const Outcome outcome = run_tercet(
      Arguments{"--backend", "cpu", "--threads", "1", "--tile", "2", "--nocheckpoint"} + arguments,
      {.ranks = ranks,
       .folder = records.path(),
       .environment = {"NVTX_INJECTION64_PATH=" + recorder}});
  Recording result{outcome.exit_code, {}, {}};
  for (const auto& entry : fs::directory_iterator(records.path())) {
    const bool is_main = entry.path().extension() == ".main";
    (is_main ? result.main_threads : result.other_threads).push_back(read_ranges(entry.path()));
  }
  BOOST_TEST_REQUIRE(std::ssize(result.main_threads) == ranks, outcome);
  return result;
}

Ranges phases(Ranges ranges) {
  std::erase_if(ranges, [](const std::string& range) { return occurrences(range, "/") > 0; });
  return ranges;
}

Names inside(const std::string& phase, const Ranges& ranges) {
  Names names;
  for (const std::string& range : ranges) {
    if (range.starts_with(phase + "/")) names.insert(range.substr(phase.size() + 1));
  }
  return names;
}

const Names steps{"energy", "exchange", "gemms", "vertex"};

#ifdef TERCET_WITH_NVTX
constexpr bool has_nvtx = true;
#else
constexpr bool has_nvtx = false;
#endif

}  // namespace

BOOST_AUTO_TEST_CASE(each_rank_has_three_phases_with_the_steps_inside) {
  if (!has_nvtx) return skip("built without NVTX");
  const Recording run = profile({"--no", "2", "--nv", "12", "--naux", "5", "--cache", "off"}, 3);
  BOOST_TEST(run.exit_code == 0);
  for (const Ranges& ranges : run.main_threads) {
    BOOST_TEST(phases(ranges) == (Ranges{"load", "warm-up", "loop"}), per_element());
    // The rows that make the smaller integrals from the vertex.
    BOOST_TEST(inside("load", ranges) == (Names{"v_hhhp", "v_pphh"}), per_element());
    BOOST_TEST(std::ranges::includes(steps, inside("warm-up", ranges)));
    BOOST_TEST(inside("loop", ranges) == steps, per_element());
  }
}

BOOST_AUTO_TEST_CASE(each_task_has_its_gemms_and_then_its_energy) {
  if (!has_nvtx) return skip("built without NVTX");
  const Recording run = profile({"--no", "2", "--nv", "8", "--occupied-tile", "2"});
  Ranges expected;
  for (int task = 0; task < 20; ++task) expected = expected + Ranges{"loop/gemms", "loop/energy"};
  Ranges found = run.main_threads.front();
  std::erase_if(found, [](const std::string& range) { return !range.starts_with("loop/"); });
  BOOST_TEST(found == expected, per_element());
}

BOOST_AUTO_TEST_CASE(other_threads_push_the_work_that_they_do) {
  if (!has_nvtx) return skip("built without NVTX");
  const Recording run = profile({"--no", "6", "--nv", "24", "--threads", "3"});
  BOOST_TEST(!run.other_threads.empty());
  for (const Ranges& ranges : run.other_threads) {
    BOOST_TEST(Names(ranges.begin(), ranges.end()) == (Names{"energy", "gemms"}), per_element());
  }
}

BOOST_AUTO_TEST_CASE(an_error_in_the_load_leaves_no_range_open) {
  if (!has_nvtx) return skip("built without NVTX");
  const TemporaryFolder input;
  fs::copy(source_path("examples/water"), input.path());
  const fs::path t2 = input / "AmplitudesPPHH.elements";
  const std::string not_a_number(sizeof(double), '\xff');
  const std::string spoilt = read_file(t2).replace(0, not_a_number.size(), not_a_number);
  fs::remove(t2);  // The copy of a read-only source is read-only.
  write_file(t2, spoilt);
  const Recording run = profile({input.path()});
  BOOST_TEST(run.exit_code == 2);
  BOOST_TEST(run.main_threads.front() == Ranges{"load"}, per_element());
}
