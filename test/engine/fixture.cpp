#include "engine/fixture.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "device/profiles.hpp"
#include "engine/methods.hpp"
#include "support/gpu.hpp"
#include "support/skip.hpp"

namespace tercet::test {

Report run_on_all(Source& source, Options options, const Observer& observer) {
  Communicator comm(MPI_COMM_WORLD, 120);
  options.timeout = 120;
  Report report = run(source, options, comm, observer);
  if (!report.complete) return report;
  if (options.ct) BOOST_TEST_REQUIRE(report.energy_ct.has_value());
  if (options.bracket_t) BOOST_TEST_REQUIRE(report.energy_bracket_t.has_value());
  return report;
}

Energy energies_of(const Report& report) {
  return {report.energy_t.value(), report.energy_ct.value_or(0),
          report.energy_bracket_t.value_or(0)};
}

void check_energies(const Report& report, const Energy& expected) {
  BOOST_TEST_REQUIRE(report.complete);
  // A few hundred roundings of the sum's size. (cT) of random J nearly cancels, so (T) sets the
  // scale for both; the floor is for No = 1 or Nv = 1, where all terms cancel.
  const double tolerance = 1e-13 * std::max(std::abs(expected.t), 1e-2);
  BOOST_TEST(std::abs(energies_of(report).t - expected.t) <= tolerance);
  if (report.energy_ct) BOOST_TEST(std::abs(energies_of(report).ct - expected.ct) <= tolerance);
  if (report.energy_bracket_t) {
    BOOST_TEST(std::abs(*report.energy_bracket_t - expected.bracket_t) <= tolerance);
  }
}

int rank_count() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

Index tightest_memory(Source& source, const Options& options) {
  const auto methods = possible_methods(source, options);
  const bool is_gpu = options.backend == BackendChoice::cuda;
  Machine machine{.ranks = rank_count(),
                  .threads = options.threads.value(),
                  .profile = is_gpu ? gpu_profile() : cpu_profile(options.threads.value(), false),
                  .host_memory = is_gpu ? options.host_memory.value() : 0,
                  .disk = options.scratch.empty() ? 0 : GiB,
                  .cache = options.cache};
  Index too_little = 0;
  Index enough = GiB;
  while (enough - too_little > 1) {
    machine.memory = (too_little + enough) / 2;
    (find_plans(std::span(methods).first(1), machine, constraints_of(options)) ? enough
                                                                               : too_little) =
        machine.memory;
  }
  return enough;
}

Options on_cpu() {
  Options options;
  options.ct = true;
  options.backend = BackendChoice::cpu;
  options.threads = rank_count() == 1 ? 2 : 1;
  return options;
}

std::optional<Options> on_gpu(TransportChoice transport) {
  if (!expects_gpu()) {
    skip("no GPU");
    return {};
  }
  // What tools/share-gpu does, so that NCCL works with more ranks than GPUs.
  setenv("NCCL_HOSTID", ("tercet-" + std::to_string(getpid())).c_str(), 0);
  setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  setenv("NCCL_IB_DISABLE", "1", 0);
  Options options = on_cpu();
  options.backend = BackendChoice::cuda;
  options.transport = transport;
  options.host_memory = 0;
  return options;
}

}  // namespace tercet::test
