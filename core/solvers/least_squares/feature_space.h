#ifndef CORE_SOLVERS_LEAST_SQUARES_FEATURE_SPACE_H_
#define CORE_SOLVERS_LEAST_SQUARES_FEATURE_SPACE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// Where a process's spread states lie at one step, as a pilot sample of them shows.
struct FeatureSpace {
  static absl::StatusOr<FeatureSpace> Explore(const Process& process, int step,
                                              const RandomStream& random);

  // Its first rows are as evenly spread as the whole.
  Observation pilot;
  Box box;
  // Each feature's standard deviation, or 1 if it is constant.
  std::vector<double> deviations;
};

// Whether no action goes on from this row.
bool IsTerminal(const Observation& observation, size_t row);

// Column after column.
inline std::vector<double> Flatten(const Columns& columns) {
  return {columns.all().begin(), columns.all().end()};
}

// The metric that measures each feature from the low end of `box` in its own unit, plus `shift`.
Metric AxisMetric(const Box& box, const std::vector<double>& units, double shift = 0);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FEATURE_SPACE_H_
