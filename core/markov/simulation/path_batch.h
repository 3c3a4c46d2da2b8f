#ifndef CORE_MARKOV_SIMULATION_PATH_BATCH_H_
#define CORE_MARKOV_SIMULATION_PATH_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/query/state_evaluator.h"
#include "core/markov/simulation/simulation_plan.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// A problem with a policy to follow in it. `regions` is as in a KernelModel.
struct ControlledProcess {
  const MarkovProblem& problem;
  const StateEvaluator& policy;
  const std::vector<Box>& regions;
};

// Every state that a path visited, as in SimulatedPath.
struct PathRecord {
  std::vector<double> states;
  std::vector<int> actions;
  std::vector<double> controls;
  std::vector<double> rewards;
  std::vector<double> discounts;
  bool ended = false;
};

// Amounts are in the problem's own sign, and discounted to the path's start.
struct PathResult {
  double earned = 0;
  // The model's value where the path was cut short.
  double remainder = 0;
  uint32_t steps = 0;
  // Those of the steps that were chosen outside the trained region.
  uint32_t steps_outside = 0;
};

// Runs the paths from number `first_path` on, one for each of `results`. Paths are numbered through
// the rows of `starts`, `plan.paths` to each, and a path's draws depend only on the seed and its
// number. It fills their entries of `records`, which has `plan.kept_paths` for each start.
//
// INVALID_ARGUMENT names a state where a formula fails. `interruption` is polled at every step.
absl::Status RunPaths(const ControlledProcess& process, const SimulationPlan& plan,
                      const Columns& starts, size_t first_path, std::span<PathResult> results,
                      std::span<PathRecord> records,
                      absl::FunctionRef<absl::Status()> interruption);

}  // namespace kerneltd

#endif  // CORE_MARKOV_SIMULATION_PATH_BATCH_H_
