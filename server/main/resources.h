#ifndef SERVER_MAIN_RESOURCES_H_
#define SERVER_MAIN_RESOURCES_H_

#include <cstdint>
#include <filesystem>

namespace kerneltd {

struct Resources {
  int cores = 1;
  uint64_t memory_bytes = 0;
};

// What this process may use: the machine's, less any CPU affinity, ulimit or container limit.
Resources AvailableResources();

// Lowers `machine` to the tightest limits on the process's control groups, of version 1 or 2, as
// the /proc and /sys below `root` show them. A fraction of a core is rounded up.
Resources ApplyControlGroups(Resources machine, const std::filesystem::path& root);

}  // namespace kerneltd

#endif  // SERVER_MAIN_RESOURCES_H_
