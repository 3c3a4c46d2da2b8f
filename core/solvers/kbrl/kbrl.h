#ifndef CORE_SOLVERS_KBRL_KBRL_H_
#define CORE_SOLVERS_KBRL_KBRL_H_

#include "absl/status/statusor.h"
#include "core/mdp/process.h"
#include "core/solvers/sample_schedule.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Kernel-based reinforcement learning (Ormoneit and Sen): value iteration on kernel averages of
// transitions. Averages cannot overshoot, so it is the method for undiscounted goal tasks.

// Does no training. INVALID_ARGUMENT, naming the field, if it cannot honour one of the options.
absl::StatusOr<TrainingCost> PlanKbrl(const Process::Shape& shape, const SolverOptions& options);

// The samples that take about this long on one core, with the smaller runs before them.
uint64_t KbrlSamplesWorth(double seconds, const Process::Shape& shape,
                          const SolverOptions& options);

// The part of PlanKbrl that holds for recorded transitions too.
absl::Status CheckKbrlOptions(const SolverOptions& options);

// Fills the model's `continuation` and the summary, with an error measured on fresh samples. An
// explicit bandwidth is in the features' own units. Requires options that PlanKbrl accepts.
absl::StatusOr<Solution> SolveByKbrl(const Process& process, const SolverOptions& options,
                                     const TrainingContext& context = {},
                                     const AccuracyMeasure& measure = {});

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KBRL_KBRL_H_
