#include "core/markov/simulation/simulation.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/markov/problem/markov_spec.h"
#include "core/support/error_details.h"
#include "core/support/mean.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"
#include "core/support/wrap.h"

namespace kerneltd {
namespace {

// A batch's buffers stay in the cache, and its one step between two polls takes about this long.
constexpr double kMostBatchPaths = 1024;
constexpr double kBatchNanoseconds = 1e6;

// Runs `task(first, count)` on consecutive parts of `total`. Returns the error of the first that
// fails, and starts no later part after it.
absl::Status ForEachBatch(size_t total, size_t batch, const Executor& executor,
                          absl::FunctionRef<absl::Status(size_t, size_t)> task) {
  std::vector<absl::Status> statuses((total + batch - 1) / batch);
  std::atomic<size_t> failed = statuses.size();
  executor.ForEach(statuses.size(), [&](size_t index) {
    if (index > failed) return;
    statuses[index] = task(index * batch, std::min(batch, total - index * batch));
    if (!statuses[index].ok()) failed = index;
  });
  for (const absl::Status& status : statuses) KTD_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

Columns StartColumns(const MarkovSpec& spec, std::span<const double> rows) {
  Columns starts(spec.state.size(), rows.size() / spec.state.size());
  for (size_t i = 0; i < starts.count(); ++i) {
    const std::optional<Interval>& period = spec.state[i].period;
    for (size_t row = 0; row < starts.rows(); ++row) {
      const double value = rows[row * starts.count() + i];
      starts[i][row] = period ? Wrap(value, *period) : value;
    }
  }
  return starts;
}

// Under the long-run average, the rewards of n steps and the relative value after them sum to
// n gains and the relative value before them. So returns are per step, and the remainder is the
// change in relative value.
ReturnEstimate Summarise(const MarkovSpec& spec, const SimulationPlan& plan, double value,
                         std::span<const PathResult> results, std::span<double> returns) {
  const auto count = static_cast<double>(results.size());
  const double span = spec.average ? static_cast<double>(plan.steps) : 1;
  ReturnEstimate estimate{.value = value};
  double steps = 0;
  double steps_outside = 0;
  for (size_t path = 0; path < results.size(); ++path) {
    const PathResult& result = results[path];
    returns[path] = result.earned / span;
    estimate.remainder += (result.remainder - (spec.average ? value : 0)) / (span * count);
    steps += result.steps;
    steps_outside += result.steps_outside;
  }
  estimate.mean_return = Mean(returns);
  estimate.mean_steps = steps / count;
  estimate.outside_share = steps_outside / std::max(steps, 1.0);
  if (spec.noise.empty()) {
    estimate.standard_error = 0;
  } else if (results.size() > 1) {
    std::vector<double> deviations(returns.begin(), returns.end());
    for (double& deviation : deviations) deviation -= estimate.mean_return;
    estimate.standard_error = PowerMean(deviations, 2) / std::sqrt(count - 1);
  }
  return estimate;
}

}  // namespace

absl::StatusOr<Simulation> Simulate(const ControlledProcess& process, const SimulationPlan& plan,
                                    std::span<const double> starts, const Executor& executor,
                                    absl::FunctionRef<absl::Status()> interruption) {
  const MarkovSpec& spec = process.problem.spec();
  const size_t width = spec.state.size();
  const size_t rows = starts.size() / width;
  const auto batch = static_cast<size_t>(std::clamp(
      kBatchNanoseconds / StepNanoseconds(process.problem, process.policy), 1.0, kMostBatchPaths));
  std::vector<double> values(rows);
  KTD_RETURN_IF_ERROR(ForEachBatch(rows, batch, executor, [&](size_t first, size_t count) {
    KTD_RETURN_IF_ERROR(interruption());
    return process.policy.Evaluate(plan.first_step, starts.subspan(first * width, count * width),
                                   {.values = std::span(values).subspan(first, count)}, first);
  }));

  const Columns columns = StartColumns(spec, starts);
  std::vector<PathResult> results(rows * plan.paths);
  Simulation simulation{.returns = std::vector<double>(results.size()),
                        .records = std::vector<PathRecord>(rows * plan.kept_paths)};
  KTD_RETURN_IF_ERROR(
      ForEachBatch(results.size(), batch, executor, [&](size_t first, size_t count) {
        return RunPaths(process, plan, columns, first, std::span(results).subspan(first, count),
                        simulation.records, interruption);
      }));

  for (size_t row = 0; row < rows; ++row) {
    const size_t first = row * plan.paths;
    const ReturnEstimate& estimate = simulation.estimates.emplace_back(
        Summarise(spec, plan, values[row], std::span(results).subspan(first, plan.paths),
                  std::span(simulation.returns).subspan(first, plan.paths)));
    if (!std::isfinite(estimate.mean_return + estimate.remainder +
                       estimate.standard_error.value_or(0))) {
      return WithRow(absl::OutOfRangeError(absl::StrCat(
                         "row ", row, " of states: the returns overflow; give fewer steps")),
                     row);
    }
  }
  return simulation;
}

}  // namespace kerneltd
