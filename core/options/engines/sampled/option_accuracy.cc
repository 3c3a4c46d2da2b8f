#include "core/options/engines/sampled/option_accuracy.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/options/engines/sampled/spot_spread.h"
#include "core/sampling/sobol_points.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kStatesWithPaths = 256;
constexpr size_t kStatesOnEveryDate = 64;
constexpr size_t kCornersOnEveryDate = 32;
constexpr size_t kMostNodesOnEveryDate = 512;
// A true error may be three times the estimate. The rest of that margin is for the states that
// were not sampled, and for the errors handed down from later dates.
constexpr double kShareOfLargest = 0.8;

// A basket's fit is worst in the corners of its region, where spread states almost never fall.
// These have from none of the assets to all of them at the top. For a maximum or a minimum, there
// are also those in which one asset alone leads.
Columns CornersOfRegion(const OptionProcess& process, double time, const RandomStream& random) {
  const Box region = SpotSpread(process.problem(), time).Region();
  const Basket basket = process.problem().contract.basket;
  Columns corners(region.size(), kCornersOnEveryDate + (IsExtreme(basket) ? region.size() : 0));
  random.Uniforms(0, corners);
  for (size_t i = 0; i < region.size(); ++i) {
    for (size_t row = 0; row < corners.rows(); ++row) {
      const bool top = row < kCornersOnEveryDate
                           ? corners[i][row] * (kCornersOnEveryDate - 1) < static_cast<double>(row)
                           : (row - kCornersOnEveryDate == i) == (basket == Basket::kMaximum);
      corners[i][row] = top ? region[i].high : region[i].low;
    }
  }
  return corners;
}

absl::StatusOr<double> LargestResidual(const OptionProcess& process,
                                       std::span<const KernelExpansion> continuation, int step,
                                       const Columns& states, const NoiseQuadrature& quadrature) {
  const ExpansionEvaluator now(continuation[step]);
  std::optional<ExpansionEvaluator> next;
  if (step + 1 < std::ssize(continuation)) next.emplace(continuation[step + 1]);
  Lookahead lookahead(process);
  GreedyValues greedy;
  KTD_RETURN_IF_ERROR(lookahead.EvaluateGreedily(step, states, &now, greedy));
  Columns expected(1, states.rows());
  KTD_RETURN_IF_ERROR(
      lookahead.Expect(step, states, 0, next ? &*next : nullptr, quadrature, 0, expected[0]));
  std::vector<double> values(states.rows());
  Backup(greedy.observation, expected, values);
  double largest = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    largest = std::max(largest, std::abs(values[row] - greedy.values[row]));
  }
  return largest;
}

}  // namespace

Columns StatesInRegion(const OptionProcess& process, double time, size_t count,
                       const RandomStream& random) {
  const SpotSpread spread(process.problem(), time);
  Columns uniforms;
  SobolPoints(process.spread_size(), random).Uniforms(0, count, uniforms);
  Columns states;
  spread.Sample(uniforms, states);
  const Box region = spread.Region();
  for (size_t i = 0; i < region.size(); ++i) {
    for (double& state : states[i]) state = std::clamp(state, region[i].low, region[i].high);
  }
  return states;
}

absl::StatusOr<Accuracy> MeasureOption(const OptionProcess& process,
                                       std::span<const KernelExpansion> continuation,
                                       const AccuracyEffort& effort, const RandomStream& random,
                                       ProgressMonitor& monitor) {
  Accuracy worst;
  for (const int step : StepsToMeasure(process.shape())) {
    const Columns states =
        StatesInRegion(process, process.events()[step].time, kStatesWithPaths, random);
    KTD_ASSIGN_OR_RETURN(const Accuracy accuracy, MeasureAccuracy(process, continuation, step,
                                                                  states, effort, random, monitor));
    worst = Worst(worst, accuracy);
  }
  if (!std::isfinite(worst.error)) return worst;

  const NoiseQuadrature quadrature(process, std::min(effort.nodes, kMostNodesOnEveryDate),
                                   kStatesOnEveryDate, random);
  std::vector<double> largest(continuation.size());
  std::vector<double> in_corners(continuation.size() + 1);
  KTD_RETURN_IF_ERROR(monitor.ForEach(largest.size(), [&](size_t date) {
    const int step = static_cast<int>(date);
    const double time = process.events()[date].time;
    const RandomStream draws = random.Substream(date);
    const auto residual = std::bind_front(LargestResidual, std::cref(process), continuation, step);
    KTD_ASSIGN_OR_RETURN(
        largest[date],
        residual(StatesInRegion(process, time, kStatesOnEveryDate, draws), quadrature));
    if (process.shape().state_size == 1) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(in_corners[date],
                         residual(CornersOfRegion(process, time, draws), quadrature));
    return absl::OkStatus();
  }));
  worst.error = std::max(worst.error, kShareOfLargest * std::ranges::max(largest));
  // A step from a corner ends near it, so it inherits the next date's residual there in full.
  for (size_t date = 0; date < largest.size(); ++date) {
    worst.error = std::max(worst.error, in_corners[date] + in_corners[date + 1]);
  }
  return worst;
}

}  // namespace kerneltd
