#ifndef TESTS_BENCHMARKS_CPU_SECONDS_H_
#define TESTS_BENCHMARKS_CPU_SECONDS_H_

#include <ctime>

namespace kerneltd {

// What this process has used so far, over all its threads.
inline double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_CPU_SECONDS_H_
