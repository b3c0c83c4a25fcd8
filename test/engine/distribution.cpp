// Slices that cross between ranks and tiers.
#include "device/profiles.hpp"
#include "engine/fixture.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"
#include "support/skip.hpp"
#include "tercet/error.hpp"
#include "transport/implementations.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

constexpr Tensors::Recipe spread{.no = 3, .nv = 14, .is_complex = true};

Options in_small_tiles(Options options) {
  options.tile = 2;
  options.occupied_tile = 2;
  return options;
}

bool mentions(const Error& error, const char* words) {
  return std::string(error.what()).find(words) != std::string::npos;
}

}  // namespace

TERCET_BACKEND_CASE(the_energy_is_the_same_to_the_bit_however_slices_move) {
  Tensors tensors(spread);
  options = in_small_tiles(options);
  Communicator alone;
  const Energy expected = energies_of(run(tensors, options, alone, {}));
  for (const int variant : {0, 1, 2, 3, 4}) {
    options.ct = variant != 4;
    options.cache = true;
    const Index tightest = tightest_memory(tensors, options);
    options.overlap = variant != 1;
    options.cache = variant != 2;
    options.memory = variant % 4 == 0 ? tightest : tightest + 40 * KiB;
    if (!options.cache) options.memory.reset();
    const Report report = run_on_all(tensors, options);
    BOOST_TEST(energies_of(report).t == expected.t);
    BOOST_TEST(energies_of(report).ct == (options.ct ? expected.ct : 0));
    BOOST_TEST(report.pool_bytes <= options.memory.value_or(GiB));
    BOOST_TEST((report.bytes_sent_in_loop > 0) == (rank_count() > 1));
    BOOST_TEST((report.bytes_sent > report.bytes_sent_in_loop) == (rank_count() > 1));
  }
}

BOOST_AUTO_TEST_CASE(nccl_and_mpi_agree_to_the_bit_with_slices_in_the_host_tier) {
  const auto gpu = on_gpu();
  if (!gpu) return;
  if (!built_with_nccl()) return skip("built without NCCL");
  Tensors tensors(spread);
  Options options = in_small_tiles(*gpu);
  options.host_memory = GiB;
  options.memory = tightest_memory(tensors, options) + 200 * KiB;
  const Report by_mpi = run_on_all(tensors, options);
  check_energies(by_mpi, reference_energy(tensors));
  BOOST_TEST(by_mpi.host_bytes > 0);

  options.transport = TransportChoice::nccl;
  const Report by_nccl = run_on_all(tensors, options);
  BOOST_TEST(by_nccl.transport == "nccl");
  BOOST_TEST(energies_of(by_nccl).t == energies_of(by_mpi).t);
  BOOST_TEST(by_nccl.bytes_sent_in_loop == by_mpi.bytes_sent_in_loop);
  BOOST_TEST((by_nccl.bytes_sent_in_loop > 0) == (rank_count() > 1));
}

TERCET_BACKEND_CASE(slices_on_a_disk_give_the_same_energy_to_the_bit) {
  const TemporaryFolder folder;
  Tensors tensors(spread);
  for (const Precision precision : {Precision::fp64, Precision::mixed}) {
    options = in_small_tiles(options);
    options.scratch.clear();
    options.memory.reset();
    options.precision = precision;
    options.tile = 1;
    options.tolerance = 0;  // The pool and the file are then cleared, and loaded a third time.
    const Energy expected = energies_of(run_on_all(tensors, options));
    options.scratch = folder.path();
    options.memory = tightest_memory(tensors, options) + 40 * KiB;
    const Report report = run_on_all(tensors, options);
    BOOST_TEST((report.precision == precision));
    const Index fixed = options.backend == BackendChoice::cuda ? gpu_profile().workspace_bytes : 0;
    BOOST_TEST(report.scratch_bytes > report.pool_bytes - fixed);
    BOOST_TEST(report.host_bytes == 0);
    BOOST_TEST(energies_of(report).t == expected.t);
    BOOST_TEST(energies_of(report).ct == expected.ct);
  }
}

BOOST_AUTO_TEST_CASE(a_gpu_takes_the_disk_only_past_host_memory_and_then_sends_by_mpi) {
  const auto gpu = on_gpu(TransportChoice::nccl);
  if (!gpu) return;
  if (!built_with_nccl()) return skip("built without NCCL");
  const TemporaryFolder folder;
  Tensors tensors(spread);
  Options options = in_small_tiles(*gpu);
  options.scratch = folder.path();
  options.memory = tightest_memory(tensors, options) + 200 * KiB;
  options.host_memory = GiB;
  const Report pinned = run_on_all(tensors, options);
  BOOST_TEST((pinned.host_bytes > 0 && pinned.scratch_bytes == 0));
  BOOST_TEST(pinned.transport == "nccl");

  options.host_memory = 100 * KiB;
  options.threads = 4;  // As many as ever read the file.
  const Report on_disk = run_on_all(tensors, options);
  BOOST_TEST((on_disk.host_bytes == 0 && on_disk.scratch_bytes > 0));
  BOOST_TEST(on_disk.transport == (rank_count() > 1 ? "mpi" : "nccl"));
  BOOST_TEST(energies_of(on_disk).t == energies_of(pinned).t);
}

TERCET_BACKEND_CASE(a_byte_too_little_memory_is_refused_on_all_ranks) {
  Tensors tensors(spread);
  options.memory = tightest_memory(tensors, options) - 1;
  BOOST_CHECK_EXCEPTION(run_on_all(tensors, options), MemoryError,
                        [](const Error& error) { return mentions(error, "each needs"); });
}

TERCET_BACKEND_CASE(a_limit_on_tasks_holds_on_each_rank_and_gives_no_energy) {
  Tensors tensors(spread);
  options = in_small_tiles(options);
  options.max_tasks = 3;
  options.cache = false;
  const Report report = run_on_all(tensors, options);
  BOOST_TEST(report.tasks_done == 3 * rank_count());
  BOOST_TEST(!report.complete);
  BOOST_TEST(!report.interrupted);
  BOOST_TEST(!report.energy_t.has_value());
  BOOST_TEST(report.gflops > 0);
}

BOOST_AUTO_TEST_CASE(nccl_on_the_cpu_names_the_remedy) {
  Tensors tensors(spread);
  Options options = on_cpu();
  options.transport = TransportChoice::nccl;
  BOOST_CHECK_EXCEPTION(run_on_all(tensors, options), InputError,
                        [](const Error& error) { return mentions(error, "--transport mpi"); });
}

BOOST_AUTO_TEST_CASE(a_missing_tensor_is_never_filled_in) {
  Tensors tensors(spread);
  tensors.erase(Tensor::v_hhhp);
  BOOST_CHECK_EXCEPTION(run_on_all(tensors, on_cpu()), InputError,
                        [](const Error& error) { return mentions(error, "<ij|ka>"); });
}

BOOST_AUTO_TEST_CASE(an_exception_in_one_ranks_observer_reaches_all_ranks) {
  Tensors tensors(spread);
  Observer observer;
  observer.on_progress = [](const Progress&) { throw std::runtime_error("full disk"); };
  BOOST_CHECK_EXCEPTION(run_on_all(tensors, in_small_tiles(on_cpu()), observer), Error,
                        [](const Error& error) { return mentions(error, "full disk"); });
}
