#ifndef CORE_SOLVERS_ACCURACY_FREE_PATHS_H_
#define CORE_SOLVERS_ACCURACY_FREE_PATHS_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/columns.h"

namespace kerneltd {

// `count` states, spread evenly over where answers are wanted at `step`.
Columns SpreadEvenly(const Process& process, int step, size_t count, const RandomStream& random);

// For a process with a horizon and one action: the states at each step before the horizon of
// `count` paths that start spread over step 0 and never choose to stop. One that cannot go on
// starts afresh from a spread state.
absl::StatusOr<std::vector<Columns>> FreePaths(const Process& process, size_t count,
                                               const RandomStream& random,
                                               ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ACCURACY_FREE_PATHS_H_
