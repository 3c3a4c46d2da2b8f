#ifndef CORE_SOLVERS_ONLINE_TD_ONLINE_TD_H_
#define CORE_SOLVERS_ONLINE_TD_ONLINE_TD_H_

#include "absl/status/statusor.h"
#include "core/mdp/process.h"
#include "core/solvers/sample_schedule.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Kernel temporal differences, one kernel for each sampled transition: Algorithm 3.1 of the paper,
// of which TD(0), optimal stopping and Q-learning are instances.

// Does no training. INVALID_ARGUMENT, naming the field, if it cannot honour one of the options.
absl::StatusOr<TrainingCost> PlanOnlineTd(const Process::Shape& shape,
                                          const SolverOptions& options);

// Fills the model's `continuation` and the summary, with an error measured on fresh samples. An
// explicit bandwidth is in the features' own units. Requires options that PlanOnlineTd accepts.
absl::StatusOr<Solution> SolveByOnlineTd(const Process& process, const SolverOptions& options,
                                         const TrainingContext& context = {},
                                         const AccuracyMeasure& measure = {});

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_ONLINE_TD_H_
