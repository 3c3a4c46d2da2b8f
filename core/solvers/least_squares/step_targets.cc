#include "core/solvers/least_squares/step_targets.h"

#include <algorithm>
#include <numeric>

#include "core/mdp/lookahead.h"
#include "core/mdp/noise_quadrature.h"
#include "core/solvers/accuracy/free_paths.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A regression averages over fewer neighbouring states than this, so more rules would not help.
constexpr size_t kMostRules = 128;
// Over all the rules, which bounds their memory and the time to make them.
constexpr size_t kMostNodesInAll = 1 << 16;
// States from paths take most rows and count more. The rest keep the whole region in the fit.
constexpr double kMostPathShare = 0.75;
constexpr double kPathWeight = 3;
// About a millisecond's work.
constexpr size_t kSamplesPerTask = 1 << 14;

// In order of their first feature, so that neighbours get consecutive rules, whose errors cancel.
// Those after the first `spread` are from paths.
absl::Status SortStates(const Process& process, int step, size_t spread, Columns& states,
                        StepTargets& result) {
  Observation observation;
  KTD_RETURN_IF_ERROR(process.Observe(step, states, observation));
  std::vector<size_t> order(states.rows());
  std::iota(order.begin(), order.end(), 0);
  const std::span<const double> keys = observation.features[0];
  std::ranges::stable_sort(order, {}, [keys](size_t row) { return keys[row]; });
  SelectRows(Columns(states), order, states);
  SelectRows(observation.features, order, result.features);
  for (const size_t row : order) result.weights.push_back(row >= spread ? kPathWeight : 1);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StepTargets> SampleTargets(const Process& process, int step, const Columns& visited,
                                          const ExpansionEvaluator* next, const SweepSize& size,
                                          const RandomStream& random, ProgressMonitor& monitor) {
  const Process::Shape& shape = process.shape();
  const size_t rules = std::clamp<size_t>(kMostNodesInAll / size.nodes, 1, kMostRules);
  const NoiseQuadrature quadrature(process, size.nodes, std::min(size.states, rules),
                                   random.Substream(0));
  StepTargets result{.trend_feature_count = process.trend_feature_count()};
  Columns states = SpreadEvenly(process, step, size.states, random.Substream(1));
  // The first points of an even spread are even too, so the last ones give way.
  const size_t spread =
      states.rows() -
      std::min(visited.rows(),
               static_cast<size_t>(kMostPathShare * static_cast<double>(states.rows())));
  for (size_t i = 0; i < visited.count(); ++i) {
    std::copy_n(visited[i].begin(), states.rows() - spread, &states[i][spread]);
  }
  KTD_RETURN_IF_ERROR(SortStates(process, step, spread, states, result));
  // Where the level is the whole state and nothing is sampled, every row would be the same.
  const bool one_point = shape.feature_count == 1 && quadrature.exact() &&
                         result.features[0].front() == result.features[0].back();
  const size_t rows = one_point ? 1 : size.states;
  result.features.Resize(shape.feature_count, rows);

  const size_t actions = shape.action_count;
  result.targets.Resize(shape.output_count(), rows);
  Columns curvatures(result.targets.count(), rows);
  const size_t task_rows = std::max<size_t>(1, kSamplesPerTask / (quadrature.size() * actions));
  const size_t tasks_per_level = (rows + task_rows - 1) / task_rows;
  KTD_RETURN_IF_ERROR(monitor.ForEach(shape.level_count * tasks_per_level, [&](size_t task) {
    const size_t level = task / tasks_per_level;
    const size_t first = task % tasks_per_level * task_rows;
    const size_t count = std::min(task_rows, rows - first);
    Columns block;
    SliceRows(states, first, count, block);
    process.MoveToLevel(static_cast<int>(level), block);
    Observation observation;
    KTD_RETURN_IF_ERROR(process.Observe(step, block, observation));
    Lookahead lookahead(process);
    for (size_t action = 0; action < actions; ++action) {
      const size_t output = level * actions + action;
      KTD_RETURN_IF_ERROR(lookahead.ExpectWhereAllowed(
          step, block, observation, static_cast<int>(action), next, quadrature, first,
          result.targets[output].subspan(first, count), curvatures[output].subspan(first, count)));
    }
    monitor.Count(count * actions * size.nodes);
    return absl::OkStatus();
  }));

  result.weights.resize(rows);
  result.curvatures.resize(rows);
  for (size_t output = 0; output < curvatures.count(); ++output) {
    for (size_t row = 0; row < rows; ++row) result.curvatures[row] += curvatures[output][row];
  }
  return result;
}

}  // namespace kerneltd
