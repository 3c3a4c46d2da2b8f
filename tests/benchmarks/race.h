#ifndef TESTS_BENCHMARKS_RACE_H_
#define TESTS_BENCHMARKS_RACE_H_

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace kerneltd {

struct Contender {
  std::string name;
  std::function<void()> run;
  // Calls in a lap: enough for about a millisecond.
  int repeats = 1;
  // The rows or spots in a call. Times are reported for one.
  double items = 1;
};

// Runs a lap of each contender in each iteration, so that all meet the same machine, and reports
// each one's best seconds for an item as `NAME_s`. `NAME_ratio` is that over the first one's.
inline void Race(benchmark::State& state, const std::vector<Contender>& contenders) {
  std::vector<double> best(contenders.size(), std::numeric_limits<double>::infinity());
  for ([[maybe_unused]] auto iteration : state) {
    for (size_t index = 0; index < contenders.size(); ++index) {
      const Contender& contender = contenders[index];
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < contender.repeats; ++call) contender.run();
      const std::chrono::duration<double> lap = std::chrono::steady_clock::now() - start;
      best[index] = std::min(best[index], lap.count() / contender.repeats / contender.items);
    }
  }
  for (size_t index = 0; index < contenders.size(); ++index) {
    state.counters[contenders[index].name + "_s"] = best[index];
    if (index > 0) state.counters[contenders[index].name + "_ratio"] = best[index] / best[0];
  }
}

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_RACE_H_
