#ifndef CORE_MARKOV_SIMULATION_SIMULATION_H_
#define CORE_MARKOV_SIMULATION_SIMULATION_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/markov/simulation/path_batch.h"
#include "core/markov/simulation/simulation_plan.h"
#include "core/support/executor.h"

namespace kerneltd {

// Of the paths from one state. Each means what it does in SimulateResponse, and `value` is the
// model's: a relative one under the long-run average.
struct ReturnEstimate {
  double mean_return = 0;
  std::optional<double> standard_error;
  double value = 0;
  double remainder = 0;
  double mean_steps = 0;
  double outside_share = 0;
};

struct Simulation {
  // One for each start.
  std::vector<ReturnEstimate> estimates;
  // Start after start: the return of every path, and the record of each that is kept.
  std::vector<double> returns;
  std::vector<PathRecord> records;
};

// Follows the policy from each of `starts`, which holds whole rows, one after another. `plan` must
// have its defaults. The result does not depend on the executor's threads.
//
// A bad start fails as it would in Evaluate, and a path as in RunPaths. `interruption` is polled
// from any of the threads, and its first error ends the call.
absl::StatusOr<Simulation> Simulate(const ControlledProcess& process, const SimulationPlan& plan,
                                    std::span<const double> starts, const Executor& executor,
                                    absl::FunctionRef<absl::Status()> interruption);

}  // namespace kerneltd

#endif  // CORE_MARKOV_SIMULATION_SIMULATION_H_
