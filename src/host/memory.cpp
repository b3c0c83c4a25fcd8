#include "host/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "host/cgroup.hpp"

namespace tercet::host {

Index free_memory() {
  const std::optional<Index> available = read_number("/proc/meminfo", "MemAvailable:");
  const Index bytes =
      available ? *available * KiB : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(bytes, cgroup_free_memory().value_or(bytes));
}

Index free_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::numeric_limits<Index>::max();
  }
  const Index mapped = read_number("/proc/self/status", "VmSize:").value_or(0) * KiB;
  return std::max<Index>(0, static_cast<Index>(limit.rlim_cur) - mapped);
}

}  // namespace tercet::host
