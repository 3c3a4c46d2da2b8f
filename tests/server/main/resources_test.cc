#include "server/main/resources.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "tests/support/server/process.h"

namespace kerneltd {
namespace {

constexpr Resources kMachine = {.cores = 64, .memory_bytes = 1'000'000};

// What a 64-core machine with these files leaves to the process.
std::pair<int, uint64_t> Limited(const std::string& memberships,
                                 const std::map<std::string, std::string>& group_files) {
  const ScratchDirectory root;
  const auto write = [&](const std::string& name, const std::string& content) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    root.Write(name, content);
  };
  write("proc/self/cgroup", memberships);
  for (const auto& [name, content] : group_files) write("sys/fs/cgroup/" + name, content);
  const Resources limited = ApplyControlGroups(kMachine, root.path());
  return {limited.cores, limited.memory_bytes};
}

TEST(ResourcesTest, FollowsAContainersLimits) {
  EXPECT_EQ(Limited("0::/\n", {{"cpu.max", "250000 100000\n"}, {"memory.max", "4096\n"}}),
            std::pair(3, uint64_t{4096}));
  EXPECT_EQ(Limited("0::/\n", {{"cpu.max", "10000 100000\n"}}).first, 1);
}

TEST(ResourcesTest, TakesTheTightestOfNestedGroups) {
  EXPECT_EQ(Limited("0::/pod/server\n", {{"pod/cpu.max", "200000 100000\n"},
                                         {"pod/memory.max", "9000\n"},
                                         {"pod/server/cpu.max", "800000 100000\n"},
                                         {"pod/server/memory.max", "5000\n"},
                                         {"other/cpu.max", "100000 100000\n"}}),
            std::pair(2, uint64_t{5000}));
}

TEST(ResourcesTest, ReadsVersionOneWithTheHostsPaths) {
  EXPECT_EQ(Limited("5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
                    {{"cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
                     {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                     {"memory/memory.limit_in_bytes", "7000\n"}}),
            std::pair(4, uint64_t{7000}));
}

TEST(ResourcesTest, LeavesTheMachineWhereThereIsNoLimit) {
  EXPECT_EQ(Limited("0::/\n3:cpu:/\n5:memory:/\n",
                    {{"cpu.max", "max 100000\n"},
                     {"memory.max", "max\n"},
                     {"cpu/cpu.cfs_quota_us", "-1\n"},
                     {"cpu/cpu.cfs_period_us", "100000\n"},
                     {"memory/memory.limit_in_bytes", "9223372036854771712\n"}}),
            std::pair(kMachine.cores, kMachine.memory_bytes));
}

}  // namespace
}  // namespace kerneltd
