#include "host/threads.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "host/cgroup.hpp"

namespace tercet::host {
namespace {

using Cores = std::bitset<CPU_SETSIZE>;

Cores own_cores() {
  Cores cores;
  // Under OMP_PROC_BIND this thread is bound to one place, and the places tell the whole mask.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) cores.set(static_cast<std::size_t>(id) % cores.size());
  }
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  for (int id = 0; id < CPU_SETSIZE; ++id) {
    if (has_mask ? CPU_ISSET(id, &mask) : id < omp_get_num_procs()) {
      cores.set(static_cast<std::size_t>(id));
    }
  }
  return cores;
}

/// Each core counts as the part of it that is this rank's.
double fair_share(const Communicator& comm) {
  const Cores mine = own_cores();
  const std::vector<Cores> all = comm.gather(mine, "the start");
  double share = 0;
  for (std::size_t core = 0; core < mine.size(); ++core) {
    if (!mine[core]) continue;
    const auto users =
        std::count_if(comm.neighbours().begin(), comm.neighbours().end(),
                      [&](int rank) { return all[static_cast<std::size_t>(rank)][core]; });
    share += 1 / static_cast<double>(users);
  }
  const std::optional<double> quota = cgroup_cores();
  return quota ? std::min(share, *quota / static_cast<double>(comm.neighbours().size())) : share;
}

}  // namespace

int usable_cores() { return static_cast<int>(own_cores().count()); }

int choose_threads(std::optional<int> asked, const Communicator& comm) {
  const auto share = static_cast<int>(std::floor(fair_share(comm) + 1e-6));
  const bool is_set = std::getenv("OMP_NUM_THREADS") != nullptr;
  const int threads = asked.value_or(is_set ? omp_get_max_threads() : std::max(1, share));
  return static_cast<int>(comm.reduced(Communicator::Op::min, Index{threads}, "the start"));
}

Threads::Threads(int count) : before_(omp_get_max_threads()), blas_(count) {
  omp_set_num_threads(count);
}

Threads::~Threads() { omp_set_num_threads(before_); }

}  // namespace tercet::host
