#include "core/options/sampled/holding_integral.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/solvers/bellman.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/noise_quadrature.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Over a basket's whole step, enough that the error is below a default model's. The noise halves
// from each band to the next, and so do the nodes, down to those that one asset has throughout.
constexpr size_t kMostNodes = 4096;
constexpr size_t kLeastNodes = 512;
// The step of a difference, in standard deviations. The sum has a kink for each node, so it spans
// many: more in a band, which has fewer nodes. The longer step lowers gamma's peak by about 1%.
constexpr double kSpotStep = 0.15;
constexpr double kSpotStepInBand = 0.4;
constexpr double kLeastSpotStep = 1e-5;
// As a share of the time to the next milestone.
constexpr double kTimeStep = 1e-3;

class Integral {
 public:
  // Each row takes the nodes that suit its row of `anchors`, so that small moves see the same ones.
  Integral(const OptionProcess& process, const StepEvaluators& model, int step, size_t nodes,
           const Columns& anchors)
      : process_(process),
        arrival_(step + 1),
        next_(model.at(arrival_)),
        anchors_(anchors),
        quadrature_(process.shape(), nodes, 1, RandomStream(0)) {}

  // `slopes` may be null.
  absl::Status Take(const MarketStep& law, const Columns& log_spots, Columns& values,
                    Columns* slopes) {
    values.Resize(1, log_spots.rows());
    if (slopes != nullptr) slopes->Resize(log_spots.count(), log_spots.rows());
    const std::span<const double> weights = quadrature_.Weights(0);
    const auto expect = [&](std::span<const double> at_nodes) {
      return law.discount *
             std::transform_reduce(weights.begin(), weights.end(), at_nodes.begin(), 0.0);
    };
    for (size_t row = 0; row < log_spots.rows(); ++row) {
      if (Interrupted()) return absl::CancelledError("the query was interrupted");
      PlaceNodes(law, log_spots, row);
      KTD_RETURN_IF_ERROR(slopes != nullptr
                              ? AppraiseWithSlopes()
                              : Lookahead(process_).Appraise(arrival_, paid_, next_, then_));
      values[0][row] = expect(then_.values);
      for (size_t i = 0; slopes != nullptr && i < slopes->count(); ++i) {
        (*slopes)[i][row] = expect(slopes_[i]);
      }
    }
    return absl::OkStatus();
  }

 private:
  void PlaceNodes(const MarketStep& law, const Columns& log_spots, size_t row) {
    Columns direction;
    // Turning toward the leading asset would make the price jump where the lead changes.
    if (!IsExtreme(process_.problem().contract.basket)) {
      SliceRows(anchors_, row, 1, starts_);
      process_.SteepestNoiseOf(law, starts_, direction);
    }
    quadrature_.Nodes(0, 1, direction, normals_);
    starts_.Resize(log_spots.count(), quadrature_.size());
    for (size_t i = 0; i < starts_.count(); ++i) std::ranges::fill(starts_[i], log_spots[i][row]);
    law.Move(starts_, normals_, unpaid_);
    paid_ = unpaid_;
    process_.milestones()[arrival_].Pay(paid_);
  }

  // Also fills `slopes_`, with the derivatives of each node's value in its log prices.
  absl::Status AppraiseWithSlopes() {
    const size_t nodes = paid_.rows();
    Observation& seen = then_.observation;
    KTD_RETURN_IF_ERROR(process_.Observe(arrival_, paid_, seen));
    then_.continuation = Columns(1, nodes);
    slopes_.Resize(paid_.count(), nodes);
    if (next_ != nullptr) {
      Columns gradient;
      next_->Gradient(seen.features, 0, gradient, then_.continuation[0]);
      process_.features().PullBack(paid_, seen.features, std::move(gradient), slopes_);
    }
    then_.values.resize(nodes);
    then_.choices.resize(nodes);
    Backup(seen, then_.continuation, then_.values, then_.choices);
    std::vector<size_t> stopped;
    for (size_t node = 0; node < nodes; ++node) {
      if (then_.choices[node] == kStop) {
        stopped.push_back(node);
      } else {
        // This is the hedge, which only one asset has, and which is its own slope.
        slopes_[0][node] += seen.known_rewards[0][node];
      }
    }
    Columns states;
    SelectRows(paid_, stopped, states);
    Columns of_payoffs;
    process_.PayoffSlopes(states, of_payoffs);
    for (size_t i = 0; i < slopes_.count(); ++i) {
      for (size_t k = 0; k < stopped.size(); ++k) slopes_[i][stopped[k]] = of_payoffs[i][k];
    }
    process_.milestones()[arrival_].ScaleByPayments(unpaid_, paid_, slopes_);
    return absl::OkStatus();
  }

  const OptionProcess& process_;
  const int arrival_;
  const ExpansionEvaluator* const next_;
  const Columns& anchors_;
  const NoiseQuadrature quadrature_;
  Columns starts_;
  Columns normals_;
  // The log prices at each node, before and after the next milestone's dividends.
  Columns unpaid_;
  Columns paid_;
  Appraisal then_;
  Columns slopes_;
};

}  // namespace

absl::Status IntegrateHolding(const OptionProcess& process, const StepEvaluators& model,
                              const TimeBand& band, double time, const Columns& log_spots,
                              HoldingGreeks greeks, Holding& holding) {
  const size_t most_nodes = log_spots.count() > 1 ? kMostNodes : kLeastNodes;
  const size_t nodes = std::max(most_nodes >> band.index, kLeastNodes);
  Integral integral(process, model, band.step, nodes, log_spots);
  const MarketStep law = process.LawFrom(band.step, time);
  // Models without bands have always taken their slopes from the differences.
  const bool at_nodes = greeks.slopes && !band.is_whole_step();
  Columns slopes;
  KTD_RETURN_IF_ERROR(integral.Take(law, log_spots, holding.values, at_nodes ? &slopes : nullptr));
  if (greeks.bends || (greeks.slopes && !at_nodes)) {
    const double step = band.is_whole_step() ? kSpotStep : kSpotStepInBand;
    std::vector<double> shifts;
    for (const double deviation : law.deviations) {
      shifts.push_back(std::max(step * deviation, kLeastSpotStep));
    }
    // Gamma rests on the few nodes near a kink. At the expiry more cost little: they sum no
    // kernels.
    const bool to_expiry = band.step + 1 == *process.shape().horizon;
    Integral finer(process, model, band.step, to_expiry ? most_nodes : nodes, log_spots);
    const auto value_at = [&](const Columns& moved, Columns& values) {
      return finer.Take(law, moved, values, nullptr);
    };
    Holding differences;
    KTD_RETURN_IF_ERROR(value_at(log_spots, differences.values));
    KTD_RETURN_IF_ERROR(TakeDifferences(log_spots, shifts, value_at, differences));
    holding.slopes = std::move(differences.slopes);
    holding.bends = std::move(differences.bends);
  }
  if (at_nodes) holding.slopes = std::move(slopes);
  if (!greeks.thetas) return absl::OkStatus();
  const double wait = kTimeStep * (band.next_milestone - time);
  KTD_RETURN_IF_ERROR(
      integral.Take(process.LawFrom(band.step, time + wait), log_spots, holding.thetas, nullptr));
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    holding.thetas[0][row] = (holding.thetas[0][row] - holding.values[0][row]) / wait;
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
