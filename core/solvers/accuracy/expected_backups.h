#ifndef CORE_SOLVERS_ACCURACY_EXPECTED_BACKUPS_H_
#define CORE_SOLVERS_ACCURACY_EXPECTED_BACKUPS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/action_rows.h"
#include "core/mdp/noise_quadrature.h"
#include "core/mdp/process.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// Some consecutive entries of one action's rows: one task's work.
struct RowBlock {
  int action = 0;
  // The position of the first among the action's rows.
  size_t first = 0;
  std::span<const size_t> rows;
};
std::vector<RowBlock> CutIntoTasks(const RowsByAction& rows, double row_nanoseconds);

// Roughly what it takes to make one next state and value it with `next`, which may be null.
double TransitionNanoseconds(const Process& process, const KernelExpansion* next);

// Lookahead::Expect for each action in its own rows of `states`, on the monitor's threads.
// `targets` gets a column per action, with zeros in the other rows.
absl::Status ExpectBackups(const Process& process, int step, const Columns& states,
                           const RowsByAction& rows, const ExpansionEvaluator* next,
                           const NoiseQuadrature& quadrature, size_t first_rule,
                           ProgressMonitor& monitor, Columns& targets);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ACCURACY_EXPECTED_BACKUPS_H_
