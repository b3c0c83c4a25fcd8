#include <boost/test/unit_test.hpp>

#include "host/cgroup.hpp"
#include "support/files.hpp"

using namespace tercet;

namespace {

struct Root : test::TemporaryFolder {
  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((path() / file).parent_path());
    test::write_file(path() / file, text);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(a_limit_on_an_enclosing_cgroup_binds_and_cached_files_are_free, Root) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  BOOST_TEST(!host::cgroup_free_memory(path()).has_value());
  BOOST_TEST(!host::cgroup_cores(path()).has_value());
  write("sys/fs/cgroup/job/memory.max", "1000\n");
  write("sys/fs/cgroup/job/memory.current", "900\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 200\ninactive_file 400\nactive_file 300\n");
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  BOOST_TEST(host::cgroup_free_memory(path()).value() == 800);
  BOOST_TEST(host::cgroup_cores(path()).value() == 2.5);
}

BOOST_FIXTURE_TEST_CASE(version_1_cgroups_are_read_too, Root) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/job\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "300\n");
  write("sys/fs/cgroup/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 100\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "400000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  BOOST_TEST(host::cgroup_free_memory(path()).value() == 800);
  BOOST_TEST(host::cgroup_cores(path()).value() == 4);
}
