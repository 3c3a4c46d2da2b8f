#include "server/main/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace kerneltd {
namespace {

namespace fs = std::filesystem;

// The numbers that a file starts with. No limit is written "max" or -1.
std::vector<uint64_t> ReadLimits(const fs::path& path) {
  std::ifstream file(path);
  std::vector<uint64_t> limits;
  for (int64_t limit = 0; file >> limit && limit > 0;) limits.push_back(limit);
  return limits;
}

void ApplyGroup(const fs::path& group, Resources& resources) {
  std::vector<uint64_t> quota_and_period;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    for (const uint64_t limit : ReadLimits(group / name)) quota_and_period.push_back(limit);
  }
  if (quota_and_period.size() == 2) {
    const uint64_t cores = (quota_and_period[0] + quota_and_period[1] - 1) / quota_and_period[1];
    resources.cores = static_cast<int>(std::min<uint64_t>(resources.cores, cores));
  }
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const uint64_t limit : ReadLimits(group / name)) {
      resources.memory_bytes = std::min(resources.memory_bytes, limit);
    }
  }
}

}  // namespace

Resources ApplyControlGroups(Resources machine, const fs::path& root) {
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // "id:controllers:path". Version 2 names no controllers, and mounts its one tree at the top.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    // A container may see its own group at the top, whatever its path on the host.
    fs::path group = root / "sys/fs/cgroup" / fields[1];
    ApplyGroup(group, machine);
    for (const fs::path& child : fs::path(fields[2]).relative_path()) {
      ApplyGroup(group /= child, machine);
    }
  }
  return machine;
}

Resources AvailableResources() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  Resources machine = {
      .cores = known ? CPU_COUNT(&allowed) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
      .memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  for (const auto kind : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(kind, &limit) != 0) continue;
    machine.memory_bytes = std::min<uint64_t>(machine.memory_bytes, limit.rlim_cur);
  }
  return ApplyControlGroups(machine, "/");
}

}  // namespace kerneltd
