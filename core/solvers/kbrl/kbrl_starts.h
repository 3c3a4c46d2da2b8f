#ifndef CORE_SOLVERS_KBRL_KBRL_STARTS_H_
#define CORE_SOLVERS_KBRL_KBRL_STARTS_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"
#include "core/support/columns.h"

namespace kerneltd {

// A model's weights over all steps and outputs: 32 MiB.
inline constexpr double kMaxKbrlWeights = 1 << 22;
inline constexpr size_t kFewestKbrlCentres = 16;

// Where one step's transitions start. All levels and actions share them.
struct KbrlStarts {
  // Splits `samples` between centres and draws. `options.kernel` must be set.
  static absl::StatusOr<KbrlStarts> Choose(const Process& process, int step,
                                           const SolverOptions& options, uint64_t samples,
                                           const RandomStream& random, ProgressMonitor& monitor);

  Averager averager;
  // A row for each centre.
  Columns states;
  // From each centre, for each level and action: a power of two.
  size_t draws = 1;
};

// Whether the centres are a lattice, provided that the features are continuous.
bool KbrlPrefersLattice(const Process::Shape& shape, const SolverOptions& options);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KBRL_KBRL_STARTS_H_
