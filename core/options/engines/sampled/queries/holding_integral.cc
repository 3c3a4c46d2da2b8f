#include "core/options/engines/sampled/queries/holding_integral.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/options/engines/sampled/queries/row_integral.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Over a whole step, enough that the error is below a default model's. An average has one kink,
// toward which the rule is turned. A maximum or a minimum has many, and the expiry's are sharp.
constexpr size_t kMostNodes = 4096;
constexpr size_t kNodesForAverages = 1024;
constexpr size_t kLeastNodes = 512;

// The step of a difference, in standard deviations across the sharpest kink. The sum has a kink for
// each node, so the step spans many. That lowers gamma's peak by about 1%.
constexpr double kSpotStep = 0.4;
// A kink is taken to be at least this share of an asset's own deviation wide.
constexpr double kSharpestKink = 0.1;
// Among many assets each must move far to move their average. Beyond this the move itself bends.
constexpr double kLongestStepAcrossAverage = 0.1;
constexpr double kLeastSpotStep = 1e-5;
// As a share of the time to the next event.
constexpr double kTimeStep = 1e-3;

size_t NodesOverStep(const OptionProcess& process, int arrival) {
  if (process.shape().state_size == 1) return kLeastNodes;
  const bool to_expiry = arrival == *process.shape().horizon;
  return to_expiry || IsExtreme(process.problem().contract.basket) ? kMostNodes : kNodesForAverages;
}

// How far the log price of asset `i` must move to cross one deviation of a kink.
double KinkWidth(const OptionProcess& process, const MarketStep& law, size_t i) {
  const size_t assets = law.deviations.size();
  double width = law.deviations[i];
  if (assets == 1) return width;
  if (IsExtreme(process.problem().contract.basket)) {
    for (size_t rival = 0; rival < assets; ++rival) {
      double variance = 0;
      for (size_t k = 0; k < assets; ++k) {
        variance += std::pow(law.factor[i * assets + k] - law.factor[rival * assets + k], 2);
      }
      if (rival != i) width = std::min(width, std::sqrt(variance));
    }
  } else {
    Columns elasticities;
    process.basket().Elasticities(process.TodaysStates(1), elasticities);
    Columns risks;
    law.PullBack(elasticities, risks);
    double variance = 0;
    for (const double risk : risks.all()) variance += risk * risk;
    width = std::min(std::sqrt(variance) / std::abs(elasticities[i][0]),
                     std::max(width, kLongestStepAcrossAverage / kSpotStep));
  }
  return std::max(width, kSharpestKink * law.deviations[i]);
}

// One expectation and its Greeks, for any rows.
struct Expectation {
  absl::Status Take(const Columns& log_spots, HoldingGreeks greeks, Holding& holding);

  const OptionProcess& process;
  const StepEvaluators& model;
  double time = 0;
  int arrival = 0;
  Integrand integrand = Integrand::kValue;
  size_t nodes = 0;
  // Theta is the change over this many years.
  double wait = 0;
  // Take leaves an entry for each row.
  std::vector<double> chances_of_holding;
};

absl::Status Expectation::Take(const Columns& log_spots, HoldingGreeks greeks, Holding& holding) {
  const size_t assets = log_spots.count();
  const size_t rows = log_spots.rows();
  const MarketStep law = process.LawFrom(arrival - 1, time);
  const MarketStep later = greeks.thetas ? process.LawFrom(arrival - 1, time + wait) : MarketStep{};
  const std::vector<double> shifts =
      greeks.bends ? DifferenceSteps(process, law) : std::vector<double>();
  holding = {Columns(1, rows), Columns(1, rows), Columns(assets, rows), Columns(assets, rows)};
  RowIntegral integral(process, model, arrival, integrand, nodes);
  std::vector<double> point(assets);
  std::vector<double> slopes(greeks.slopes ? assets : 0);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < assets; ++i) point[i] = log_spots[i][row];
    double& value = holding.values[0][row];
    integral.Aim(law, point);
    KTD_RETURN_IF_ERROR(integral.Take(point, value, slopes));
    chances_of_holding.push_back(integral.ChanceOfHolding());
    for (size_t i = 0; i < shifts.size(); ++i) {
      std::vector<double> moved = point;
      double above = 0;
      double below = 0;
      moved[i] = point[i] + shifts[i];
      KTD_RETURN_IF_ERROR(integral.Take(moved, above));
      moved[i] = point[i] - shifts[i];
      KTD_RETURN_IF_ERROR(integral.Take(moved, below));
      holding.SetBend(i, row, shifts[i], below, above);
    }
    for (size_t i = 0; i < slopes.size(); ++i) holding.slopes[i][row] = slopes[i];
    if (!greeks.thetas) continue;
    double then = 0;
    integral.Aim(later, point);
    KTD_RETURN_IF_ERROR(integral.Take(point, then));
    holding.thetas[0][row] = (then - value) / wait;
  }
  return absl::OkStatus();
}

// Just before an event, too little noise is left to average away the ripples of its fit, which
// gamma and theta magnify. The fit stands for an expectation over the step after it, which is
// smooth. So as far as the option is held on, that expectation's Greeks take the place of the
// fit's.
absl::Status RemoveRipples(const Expectation& whole, Columns log_spots, HoldingGreeks greeks,
                           Holding& holding) {
  greeks.slopes = false;
  // Paying the dividends a little early changes both terms alike.
  whole.process.events()[whole.arrival].Pay(log_spots);
  Expectation of_fit = whole;
  of_fit.integrand = Integrand::kFit;
  Holding rippled;
  KTD_RETURN_IF_ERROR(of_fit.Take(log_spots, greeks, rippled));
  Expectation beyond = whole;
  ++beyond.arrival;
  beyond.nodes = NodesOverStep(whole.process, beyond.arrival);
  Holding smooth;
  KTD_RETURN_IF_ERROR(beyond.Take(log_spots, greeks, smooth));
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    const double chance = whole.chances_of_holding[row];
    holding.thetas[0][row] += chance * (smooth.thetas[0][row] - rippled.thetas[0][row]);
    for (size_t i = 0; i < log_spots.count(); ++i) {
      holding.bends[i][row] += chance * (smooth.bends[i][row] - rippled.bends[i][row]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status IntegrateHolding(const OptionProcess& process, const StepEvaluators& model,
                              const TimeBand& band, double time, const Columns& log_spots,
                              HoldingGreeks greeks, Holding& holding) {
  Expectation expectation = {.process = process,
                             .model = model,
                             .time = time,
                             .arrival = band.step + 1,
                             .nodes = NodesOverStep(process, band.step + 1),
                             .wait = kTimeStep * (band.next_event - time)};
  const bool to_expiry = expectation.arrival == *process.shape().horizon;
  // The noise halves from each band to the next, and so may the nodes. But at the expiry's kinks
  // the Greeks rest on a few of them, and more cost little: they sum no kernels.
  if (!to_expiry) {
    expectation.nodes = std::max(expectation.nodes >> band.index, kLeastNodes);
  }
  KTD_RETURN_IF_ERROR(expectation.Take(log_spots, greeks, holding));
  if (to_expiry || !band.is_close_to_next() || !(greeks.bends || greeks.thetas)) {
    return absl::OkStatus();
  }
  return RemoveRipples(expectation, log_spots, greeks, holding);
}

std::vector<double> DifferenceSteps(const OptionProcess& process, const MarketStep& law) {
  std::vector<double> steps(law.deviations.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = std::max(kSpotStep * KinkWidth(process, law, i), kLeastSpotStep);
  }
  return steps;
}

size_t NodesPerIntegral(const OptionProcess& process) { return NodesOverStep(process, 1); }

}  // namespace kerneltd
