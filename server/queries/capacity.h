#ifndef SERVER_QUERIES_CAPACITY_H_
#define SERVER_QUERIES_CAPACITY_H_

#include <chrono>
#include <cstddef>

#include "server/queries/byte_budget.h"
#include "server/threads/scheduler.h"

namespace kerneltd {

// What all the calls to one server share, over gRPC and HTTP alike.
struct Capacity {
  Capacity(size_t bytes, int cores, std::chrono::milliseconds stall_limit)
      : memory(bytes), scheduler(cores), stall_timeout(stall_limit) {}

  ByteBudget memory;
  // For any work that is too long for a network thread.
  Scheduler scheduler;
  // How long a client may hold memory while the server waits for it to send or to read.
  const std::chrono::milliseconds stall_timeout;
};

}  // namespace kerneltd

#endif  // SERVER_QUERIES_CAPACITY_H_
