#include "host/cgroup.hpp"

#include <algorithm>
#include <fstream>

namespace tercet::host {
namespace fs = std::filesystem;
namespace {

template <class T>
void tighten(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

}  // namespace

std::optional<Index> read_number(const fs::path& file, const std::string& key) {
  std::ifstream stream(file);
  for (std::string word; word != key;) {
    if (!(stream >> word)) return {};
  }
  Index number = 0;
  if (!(stream >> number)) return {};
  return number;
}

std::vector<fs::path> cgroups(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    const bool is_listed =
        (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
    if (!controllers.empty() && !is_listed) continue;
    folders.push_back(root / "sys/fs/cgroup" / (is_listed ? controller : ""));
    for (const fs::path& part : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

std::optional<Index> cgroup_free_memory(const fs::path& root) {
  struct Names {
    const char* limit;
    const char* usage;
    std::string prefix;
  };
  std::optional<Index> free;
  for (const fs::path& folder : cgroups("memory", root)) {
    for (const Names& names : {Names{"memory.max", "memory.current", ""},
                               Names{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}) {
      const std::optional<Index> limit = read_number(folder / names.limit);
      if (!limit) continue;
      // The usage counts cached files, which the kernel drops on demand.
      Index used = read_number(folder / names.usage).value_or(0);
      for (const char* cached : {"active_file", "inactive_file"}) {
        used -= read_number(folder / "memory.stat", names.prefix + cached).value_or(0);
      }
      tighten(free, std::max<Index>(0, *limit - std::max<Index>(0, used)));
    }
  }
  return free;
}

std::optional<double> cgroup_cores(const fs::path& root) {
  std::optional<double> cores;
  for (const fs::path& folder : cgroups("cpu", root)) {
    Index quota = 0;
    Index period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      quota = read_number(folder / "cpu.cfs_quota_us").value_or(0);
      period = read_number(folder / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) {
      tighten(cores, static_cast<double>(quota) / static_cast<double>(period));
    }
  }
  return cores;
}

}  // namespace tercet::host
