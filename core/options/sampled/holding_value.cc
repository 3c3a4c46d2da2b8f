#include "core/options/sampled/holding_value.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/solvers/lookahead.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Enough that the quadrature's error is below a default model's.
constexpr size_t kOneAssetNodes = 512;
constexpr size_t kBasketNodes = 4096;

// Steps of differences in the log price. Features are exact, so theirs is as short as rounding
// allows. A quadrature has a kink for each node, so its step, in standard deviations, spans many.
constexpr double kFeatureStep = 1e-7;
constexpr double kQuadratureStep = 0.15;
constexpr double kLeastQuadratureStep = 1e-5;
// A fit's second derivative ripples, and a step of this many deviations averages that away. It is
// kept within these bounds, the upper of which stays among the states that were learned from.
constexpr double kModelStep = 0.4;
constexpr Interval kModelStepBounds = {2e-3, 0.04};
// As a share of the time to the next milestone.
constexpr double kTimeStep = 1e-3;

bool IsOnMilestone(const OptionProcess& process, int step, double time) {
  return time <= process.milestones()[step].time + kTimeTolerance;
}

void Shift(std::span<const double> from, double shift, std::span<double> to) {
  std::ranges::transform(from, to.begin(), [shift](double value) { return value + shift; });
}

}  // namespace

HoldingValue::HoldingValue(const OptionProcess& process, const StepEvaluators& model)
    : process_(process),
      model_(model),
      quadrature_(process.shape(), process.shape().noise_size == 1 ? kOneAssetNodes : kBasketNodes,
                  1, RandomStream(0)) {
  const std::vector<Asset>& assets = process.problem().market.assets;
  Columns today(assets.size(), 1);
  for (size_t i = 0; i < assets.size(); ++i) today[i][0] = std::log(assets[i].spot);
  Columns integrated;
  if (*process.shape().horizon > 0 && Integrate(0, 0, today, today, integrated).ok()) {
    Columns stored;
    ValuesOnMilestone(0, today, stored);
    correction_ = stored[0][0] - integrated[0][0];
  }
}

size_t HoldingValue::bytes() const {
  return sizeof(double) * quadrature_.size() * (process_.shape().noise_size + 1);
}

absl::Status HoldingValue::Compute(int step, double time, const Columns& log_spots,
                                   HoldingGreeks greeks, Holding& holding) const {
  const bool on_milestone = IsOnMilestone(process_, step, time);
  if (on_milestone) {
    ValuesOnMilestone(step, log_spots, holding.values);
  } else {
    KTD_RETURN_IF_ERROR(Integrate(step, time, log_spots, log_spots, holding.values));
  }
  if (greeks.bends || (greeks.slopes && !on_milestone)) {
    KTD_RETURN_IF_ERROR(Differences(step, time, log_spots, holding));
  }
  if (greeks.slopes && on_milestone) SlopesOnMilestone(step, log_spots, holding.slopes);
  if (step == 0 && !on_milestone) {
    const double left = 1 - time / process_.milestones()[1].time;
    Shift(holding.values[0], left * correction_, holding.values[0]);
  }
  return greeks.thetas ? Thetas(step, time, log_spots, holding.thetas) : absl::OkStatus();
}

void HoldingValue::ValuesOnMilestone(int step, const Columns& log_spots, Columns& values) const {
  Columns features;
  std::vector<double> levels(log_spots.rows());
  process_.features().Compute(log_spots, features, levels);
  model_.at(step)->Evaluate(features, values);
  for (size_t row = 0; row < levels.size(); ++row) {
    values[0][row] += process_.hedge(step) * levels[row];
  }
}

// By the chain rule, which needs only one pass over the kernels however many assets there are.
void HoldingValue::SlopesOnMilestone(int step, const Columns& log_spots, Columns& slopes) const {
  const size_t rows = log_spots.rows();
  Columns features;
  std::vector<double> levels(rows);
  process_.features().Compute(log_spots, features, levels);
  Columns gradient;
  model_.at(step)->Gradient(features, 0, gradient);

  slopes.Resize(log_spots.count(), rows);
  Columns moved = log_spots;
  Columns moved_features;
  std::vector<double> moved_levels(rows);
  for (size_t asset = 0; asset < log_spots.count(); ++asset) {
    Shift(log_spots[asset], kFeatureStep, moved[asset]);
    process_.features().Compute(moved, moved_features, moved_levels);
    std::ranges::copy(log_spots[asset], moved[asset].begin());
    const std::span<double> slope = slopes[asset];
    for (size_t row = 0; row < rows; ++row) slope[row] = process_.hedge(step) * levels[row];
    for (size_t k = 0; k < features.count(); ++k) {
      for (size_t row = 0; row < rows; ++row) {
        const double change = moved_features[k][row] - features[k][row];
        slope[row] += gradient[k][row] * change * (1 / kFeatureStep);
      }
    }
  }
}

absl::Status HoldingValue::Integrate(int step, double time, const Columns& anchors,
                                     const Columns& log_spots, Columns& values) const {
  const Milestone& next = process_.milestones()[step + 1];
  const OptionProblem& problem = process_.problem();
  const MarketStep law = MarketStep::Between(problem, time, next.time);
  // Turning toward the leading asset would make the price jump where the lead changes.
  const bool turned = !IsExtreme(problem.contract.basket);
  const std::span<const double> weights = quadrature_.Weights(0);
  values.Resize(1, log_spots.rows());
  Columns anchor;
  Columns elasticities;
  Columns direction;
  Columns normals;
  Columns starts(log_spots.count(), quadrature_.size());
  Columns ends;
  Appraisal appraisal;
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    if (turned) {
      SliceRows(anchors, row, 1, anchor);
      process_.features().Elasticities(anchor, elasticities);
      law.PullBack(elasticities, direction);
    }
    quadrature_.Nodes(0, 1, direction, normals);
    for (size_t i = 0; i < starts.count(); ++i) std::ranges::fill(starts[i], log_spots[i][row]);
    law.Move(starts, normals, ends);
    next.Pay(ends);
    KTD_RETURN_IF_ERROR(
        Lookahead(process_).Appraise(step + 1, ends, model_.at(step + 1), appraisal));
    values[0][row] = law.discount * std::transform_reduce(weights.begin(), weights.end(),
                                                          appraisal.values.begin(), 0.0);
  }
  return absl::OkStatus();
}

absl::Status HoldingValue::Differences(int step, double time, const Columns& log_spots,
                                       Holding& holding) const {
  const std::vector<Asset>& assets = process_.problem().market.assets;
  // For one asset the quadrature is cheap, and it smooths even a noisy model.
  const bool from_model = IsOnMilestone(process_, step, time) && assets.size() > 1;
  Columns middle = holding.values;
  if (IsOnMilestone(process_, step, time) && !from_model) {
    KTD_RETURN_IF_ERROR(Integrate(step, time, log_spots, log_spots, middle));
  }
  holding.slopes.Resize(assets.size(), log_spots.rows());
  holding.bends.Resize(assets.size(), log_spots.rows());
  Columns moved = log_spots;
  Columns above;
  Columns below;
  for (size_t asset = 0; asset < assets.size(); ++asset) {
    const double deviation =
        std::sqrt(assets[asset].variance.Accrued(time, process_.milestones()[step + 1].time));
    const double shift =
        from_model ? std::clamp(kModelStep * deviation, kModelStepBounds.low, kModelStepBounds.high)
                   : std::max(kQuadratureStep * deviation, kLeastQuadratureStep);
    for (Columns* side : {&above, &below}) {
      Shift(log_spots[asset], side == &above ? shift : -shift, moved[asset]);
      if (from_model) {
        ValuesOnMilestone(step, moved, *side);
      } else {
        KTD_RETURN_IF_ERROR(Integrate(step, time, log_spots, moved, *side));
      }
    }
    std::ranges::copy(log_spots[asset], moved[asset].begin());
    for (size_t row = 0; row < log_spots.rows(); ++row) {
      const double slope = (above[0][row] - below[0][row]) / (2 * shift);
      holding.slopes[asset][row] = slope;
      holding.bends[asset][row] =
          -slope + (above[0][row] - 2 * middle[0][row] + below[0][row]) / (shift * shift);
    }
  }
  return absl::OkStatus();
}

absl::Status HoldingValue::Thetas(int step, double time, const Columns& log_spots,
                                  Columns& thetas) const {
  const double wait = kTimeStep * (process_.milestones()[step + 1].time - time);
  Columns now;
  KTD_RETURN_IF_ERROR(Integrate(step, time, log_spots, log_spots, now));
  KTD_RETURN_IF_ERROR(Integrate(step, time + wait, log_spots, log_spots, thetas));
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    thetas[0][row] = (thetas[0][row] - now[0][row]) / wait;
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
