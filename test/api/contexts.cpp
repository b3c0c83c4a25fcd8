// A context that outlives its calls.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <stdexcept>

#include "api/c_job.hpp"
#include "api/job.hpp"
#include "context/context.hpp"
#include "support/gpu.hpp"
#include "support/skip.hpp"

namespace tercet::test {
namespace {

struct Calls {
  /// Checks the energy, and returns the opening that the context is left with.
  std::uint64_t call(MPI_Comm comm = MPI_COMM_WORLD) {
    report = triples(held.arrays(), options, comm, {}, context);
    BOOST_TEST(same_energy(report.energy_t, expected));
    return context ? context->opening() : 0;
  }

  /// While the others wait for it in MPI, as they would in their own work.
  void drop_in_turn() {
    for (int rank = 0; rank < world.size(); ++rank) {
      if (rank == world.rank()) context.reset();
      world.barrier("the test");
    }
  }

  Communicator world{MPI_COMM_WORLD, 60};
  HeldInput held{{.no = 3, .nv = 7, .naux = 5}};
  std::optional<double> expected = held.expected().energy_t;
  Options options = small_options();
  std::shared_ptr<Context> context = make_context();
  Report report;
};

BOOST_FIXTURE_TEST_SUITE(contexts, Calls)

BOOST_AUTO_TEST_CASE(pools_count_against_the_memory_while_they_are_held) {
  Context own(options, world, [](const std::string&) {});
  Pool first = own.take(10 * MiB);
  {
    const Pool second = own.take(20 * MiB);
    BOOST_TEST(own.machine().memory == 34 * MiB);
  }
  BOOST_TEST(own.machine().memory == 54 * MiB);
  first = own.take(70 * MiB);
  BOOST_TEST(own.machine().memory == 0);
  first = {};
  BOOST_TEST(own.machine().memory == 64 * MiB);
}

BOOST_AUTO_TEST_CASE(it_stays_open_until_a_call_asks_for_another_device) {
  const std::uint64_t first = call();
  BOOST_TEST(first != 0);
  const int threads = omp_get_max_threads();
  options.threads = threads + 1;
  options.tile = 4;
  BOOST_TEST(call() == first);
  BOOST_TEST(report.threads == threads + 1);
  BOOST_TEST(omp_get_max_threads() == threads);
  options = small_options();
  options.cpu_gemm = CpuGemm::blas;
  BOOST_TEST(call() != first);
  BOOST_TEST(mentions(report.device, "BLAS"));
  drop_in_turn();
}

BOOST_AUTO_TEST_CASE(it_follows_the_ranks_and_not_the_handle_of_their_communicator) {
  const auto on_split = [&](int colour, int key) {
    MPI_Comm split = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &split);
    const std::uint64_t opening = call(split);
    MPI_Comm_free(&split);
    return opening;
  };
  const std::uint64_t first = call();
  BOOST_TEST(on_split(0, world.rank()) == first);
  const std::uint64_t reversed = on_split(0, -world.rank());
  BOOST_TEST((reversed == first) == (world.size() == 1));
  BOOST_TEST((on_split(world.rank() % 2, 0) == reversed) == (world.size() == 1));
}

BOOST_AUTO_TEST_CASE(all_ranks_reopen_if_one_has_another_context_or_none) {
  const std::shared_ptr<Context> older = context;
  const std::uint64_t first = call();
  context = make_context();
  const std::uint64_t second = call();
  if (world.is_root()) context = older;
  const std::uint64_t third = call();
  BOOST_TEST((third != first && third != second) == (world.size() > 1));
  BOOST_TEST(third == world.reduced(Communicator::Op::max, third, "the test"));
  if (world.is_root()) context.reset();
  BOOST_TEST(call() == 0);
}

BOOST_AUTO_TEST_CASE(a_failure_closes_it_and_the_next_call_opens_it) {
  const std::uint64_t first = call();
  Observer failing;
  failing.on_plan = [](const Report&) { throw DeviceError("the GPU is lost"); };
  BOOST_CHECK_THROW(triples(held.arrays(), options, MPI_COMM_WORLD, failing, context), DeviceError);
  BOOST_TEST(context->opening() == 0);
  const std::uint64_t second = call();
  BOOST_TEST((second != 0 && second != first));
}

BOOST_AUTO_TEST_CASE(a_call_that_finds_it_busy_opens_its_own) {
  const std::uint64_t first = call();
  Observer nesting;
  nesting.on_plan = [&](const Report&) { call(MPI_COMM_NULL); };
  const Report outer = triples(held.arrays(), options, MPI_COMM_WORLD, nesting, context);
  BOOST_TEST(same_energy(outer.energy_t, expected));
  BOOST_TEST((report.ranks == 1) == world.is_root());
  BOOST_TEST(context->opening() == first);
}

BOOST_AUTO_TEST_CASE(a_forked_child_opens_it_again) {
  if (world.size() > 1) return;  // Not every MPI survives a fork.
  const std::uint64_t first = call(MPI_COMM_NULL);
  const pid_t child = fork();
  if (child == 0) {
    const std::uint64_t second = call(MPI_COMM_NULL);
    std::_Exit(second != first && same_energy(report.energy_t, expected) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  BOOST_TEST(status == 0);
  BOOST_TEST(call(MPI_COMM_NULL) == first);
}

BOOST_AUTO_TEST_CASE(each_call_gets_its_warnings) {
  options.backend = BackendChoice::automatic;
  options.memory = GiB;
  options.threads = host::usable_cores() + 1;
  call();
  const std::vector<std::string> first = report.warnings;
  BOOST_TEST(
      std::ranges::any_of(first, [](auto& text) { return mentions(text, "threads share"); }));
  call();
  BOOST_TEST(report.warnings == first);
}

BOOST_AUTO_TEST_CASE(jobs_share_one_that_outlasts_its_holder) {
  const auto opening_after = [](const Job& job) {
    tercet_set_communicator(job.get(), MPI_COMM_WORLD);
    BOOST_TEST_REQUIRE(tercet_run(job.get()) == TERCET_OK);
    return job->context ? job->context->opening() : 0;
  };
  Job holder = make_job(held);
  const Job job = make_job(held);
  tercet_share_context(job.get(), holder.get());
  const std::uint64_t first = opening_after(holder);
  holder.reset();
  BOOST_TEST((first != 0 && opening_after(job) == first));
  tercet_share_context(job.get(), nullptr);
  BOOST_TEST(opening_after(job) == 0);
}

BOOST_AUTO_TEST_CASE(a_gpu_gets_its_memory_and_its_caller_back_after_each_call) {
  if (!expects_gpu()) return skip("no GPU");
  const auto free_memory = [&] {
    world.barrier("the test");
    const Index bytes = open_gpu(world.rank_on_node())->free_memory();
    world.barrier("the test");
    return bytes;
  };
  unset_current_gpu();
  options.backend = BackendChoice::cuda;
  options.memory = GiB;
  const std::uint64_t first = call();
  BOOST_TEST(first != 0);
  const Index before = free_memory();

  const HeldInput large({.no = 24, .nv = 96, .naux = 8});
  Options roomy;
  roomy.backend = BackendChoice::cuda;
  roomy.memory = 2 * GiB;
  Index during = before;
  Observer observer;
  observer.on_progress = [&](const Progress&) { during = context->device().free_memory(); };
  triples(large.arrays(), roomy, MPI_COMM_WORLD, observer, context);
  BOOST_TEST(!current_gpu());
  // More kernels' code is loaded by now, but that is far less than the pool.
  const Index kept = before - free_memory();
  if (world.is_root()) BOOST_TEST(std::max(MiB, 4 * kept) < before - during);
  BOOST_TEST(call() == first);

  drop_in_turn();
  BOOST_TEST(!current_gpu());
  context = make_context();
  BOOST_TEST(call() != first);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace tercet::test
