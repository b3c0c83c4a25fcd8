#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/index.hpp"

namespace tercet::host {

/// The folders of this process's cgroup and of all above it, in version 2 and under version 1's
/// `controller`. A limit in any of them binds. Tests pass a `root` of their own.
std::vector<std::filesystem::path> cgroups(const std::string& controller,
                                           const std::filesystem::path& root = "/");

/// The bytes left under the tightest memory limit, if there is one.
std::optional<Index> cgroup_free_memory(const std::filesystem::path& root = "/");

/// The cores' worth of time under the tightest CPU quota, if there is one.
std::optional<double> cgroup_cores(const std::filesystem::path& root = "/");

/// The number after the word `key` in a file of the kernel's; with no key, the first word.
std::optional<Index> read_number(const std::filesystem::path& file, const std::string& key = {});

}  // namespace tercet::host
