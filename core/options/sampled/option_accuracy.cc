#include "core/options/sampled/option_accuracy.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/options/sampled/spot_spread.h"
#include "core/solvers/bellman.h"
#include "core/solvers/free_paths.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kStatesWithPaths = 256;
constexpr size_t kStatesOnEveryDate = 64;
constexpr size_t kMostNodesOnEveryDate = 512;
// A true error may be three times the estimate. The rest of that margin is for the states that
// were not sampled, and for the errors handed down from later dates.
constexpr double kShareOfLargest = 0.8;

// Spread states, moved into the region.
Columns StatesInRegion(const OptionProcess& process, int step, size_t count,
                       const RandomStream& random) {
  Columns states = SpreadEvenly(process, step, count, random);
  const Box region = SpotSpread(process.problem(), process.milestones()[step].time).Region();
  for (size_t i = 0; i < region.size(); ++i) {
    for (double& state : states[i]) state = std::clamp(state, region[i].low, region[i].high);
  }
  return states;
}

absl::StatusOr<double> LargestResidual(const OptionProcess& process,
                                       std::span<const KernelExpansion> continuation, int step,
                                       const Columns& states, const NoiseQuadrature& quadrature) {
  const ExpansionEvaluator now(continuation[step]);
  std::optional<ExpansionEvaluator> next;
  if (step + 1 < std::ssize(continuation)) next.emplace(continuation[step + 1]);
  Lookahead lookahead(process);
  Appraisal appraisal;
  KTD_RETURN_IF_ERROR(lookahead.Appraise(step, states, &now, appraisal));
  Columns expected(1, states.rows());
  KTD_RETURN_IF_ERROR(
      lookahead.Expect(step, states, 0, next ? &*next : nullptr, quadrature, 0, expected[0]));
  std::vector<double> values(states.rows());
  Backup(appraisal.observation, expected, values);
  double largest = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    largest = std::max(largest, std::abs(values[row] - appraisal.values[row]));
  }
  return largest;
}

}  // namespace

absl::StatusOr<Accuracy> MeasureOption(const OptionProcess& process,
                                       std::span<const KernelExpansion> continuation,
                                       const AccuracyEffort& effort, const RandomStream& random,
                                       Pacer& pacer) {
  Accuracy worst;
  for (const int step : StepsToMeasure(process.shape())) {
    const Columns states = StatesInRegion(process, step, kStatesWithPaths, random);
    KTD_ASSIGN_OR_RETURN(const Accuracy accuracy, MeasureAccuracy(process, continuation, step,
                                                                  states, effort, random, pacer));
    worst = Worst(worst, accuracy);
  }
  if (!std::isfinite(worst.error)) return worst;

  const NoiseQuadrature quadrature(process.shape(), std::min(effort.nodes, kMostNodesOnEveryDate),
                                   kStatesOnEveryDate, random);
  std::vector<double> largest(continuation.size());
  KTD_RETURN_IF_ERROR(pacer.ForEach(largest.size(), [&](size_t date) {
    const int step = static_cast<int>(date);
    const Columns states =
        StatesInRegion(process, step, kStatesOnEveryDate, random.Substream(date));
    KTD_ASSIGN_OR_RETURN(largest[date],
                         LargestResidual(process, continuation, step, states, quadrature));
    return absl::OkStatus();
  }));
  worst.error = std::max(worst.error, kShareOfLargest * std::ranges::max(largest));
  return worst;
}

}  // namespace kerneltd
