#ifndef CORE_MARKOV_REGRESSION_PILOT_SIMULATION_H_
#define CORE_MARKOV_REGRESSION_PILOT_SIMULATION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/regression/reachable_set.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/interval.h"

namespace kerneltd {

// A few hundred paths, under a range of simple policies or, if there
// is one, mostly under a guide.
struct PilotSimulation {
  Box start;
  int steps = 0;
  // Above 1, paths go where the process rarely does.
  double noise_factor = 1;
  // Paths are dropped this many widths away from the start.
  double widths = 0;
};

// The box of all the states met so far, at each step from 0 on. It ends early once that settles.
absl::StatusOr<std::vector<Box>> RunPilot(const MarkovProblem& problem, const PilotSimulation& plan,
                                          const Policy& guide, const RandomStream& random,
                                          ProgressMonitor& monitor);

// Whether most paths drift past `side` of the start, and none ends or earns anything.
absl::StatusOr<bool> Escapes(const MarkovProblem& problem, const PilotSimulation& plan,
                             const Policy& guide, Side side, ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_PILOT_SIMULATION_H_
