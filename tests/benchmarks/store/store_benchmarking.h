#ifndef TESTS_BENCHMARKS_STORE_STORE_BENCHMARKING_H_
#define TESTS_BENCHMARKS_STORE_STORE_BENCHMARKING_H_

#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "tests/support/postgres/test_postgres.h"

namespace kerneltd {

inline double SecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Calls `client` with each index below `clients`, all at once.
inline void InParallel(int clients, const std::function<void(int)>& client) {
  // So that the clients' own time does not hide the server's.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  std::vector<std::future<void>> runs;
  for (int index = 0; index < clients; ++index) {
    runs.push_back(std::async(std::launch::async, client, index));
  }
  for (std::future<void>& run : runs) run.get();
}

// An empty store that syncs every commit to disk, as a real one does.
class DurableStore {
 public:
  enum Kind { kSqlite, kPostgres };

  explicit DurableStore(Kind kind)
      : postgres_(kind == kPostgres ? std::make_unique<TestPostgres>(/*syncs=*/true) : nullptr),
        location_(postgres_ ? postgres_->NewDatabase() : directory_.path().string()) {}

  const std::string& location() const { return location_; }

 private:
  ScratchDirectory directory_;
  std::unique_ptr<TestPostgres> postgres_;
  std::string location_;
};

// Each of these benchmarks is one scenario, and reports in counters.
inline void Once(benchmark::internal::Benchmark* scenario) {
  scenario->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
}

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_STORE_STORE_BENCHMARKING_H_
