#include "core/solvers/accuracy/free_paths.h"

#include "core/mdp/lookahead.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/support/status_macros.h"

namespace kerneltd {

Columns SpreadEvenly(const Process& process, int step, size_t count, const RandomStream& random) {
  Columns uniforms;
  SobolPoints(process.spread_size(), random).Uniforms(0, count, uniforms);
  Columns states;
  process.SpreadStates(step, uniforms, states);
  return states;
}

absl::StatusOr<std::vector<Columns>> FreePaths(const Process& process, size_t count,
                                               const RandomStream& random,
                                               ProgressMonitor& monitor) {
  std::vector<Columns> paths = {SpreadEvenly(process, 0, count, random)};
  Observation observation;
  Columns going;
  Transition transition;
  for (int step = 0; step + 1 < *process.shape().horizon; ++step) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    KTD_RETURN_IF_ERROR(process.Observe(step, paths.back(), observation));
    const std::vector<size_t> rows = AllowedRows(observation)[0];
    SelectRows(paths.back(), rows, going);
    Columns& next = paths.emplace_back(
        SpreadEvenly(process, step + 1, count, random.Substream(step).Substream(0)));
    if (rows.empty()) continue;
    Columns normals(process.shape().noise_size, rows.size());
    random.Substream(step).Substream(1).Normals(0, normals);
    KTD_RETURN_IF_ERROR(process.Advance(step, going, 0, normals, transition));
    for (size_t i = 0; i < next.count(); ++i) {
      for (size_t k = 0; k < rows.size(); ++k) next[i][rows[k]] = transition.next_states[i][k];
    }
  }
  return paths;
}

}  // namespace kerneltd
