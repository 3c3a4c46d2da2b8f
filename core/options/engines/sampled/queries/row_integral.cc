#include "core/options/engines/sampled/queries/row_integral.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/linalg/column_products.h"
#include "core/mdp/bellman.h"
#include "core/support/interruption.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {

RowIntegral::RowIntegral(const OptionProcess& process, const StepEvaluators& model, int arrival,
                         Integrand integrand, size_t nodes)
    : process_(process),
      arrival_(arrival),
      integrand_(integrand),
      next_(model.at(arrival)),
      quadrature_(process, nodes, 1, RandomStream(0)) {}

void RowIntegral::Aim(const MarketStep& law, std::span<const double> anchor) {
  Columns direction;
  // Turning toward the leading asset would make the price jump where the lead changes.
  if (!IsExtreme(process_.problem().contract.basket)) {
    Columns state(anchor.size(), 1);
    std::ranges::copy(anchor, state.data());
    process_.SteepestNoiseOf(law, state, direction);
  }
  quadrature_.Nodes(0, 1, direction, normals_);
  CombineColumns(normals_, law.factor, moves_);
  drifts_ = law.drifts;
  discount_ = law.discount;
}

absl::Status RowIntegral::Take(std::span<const double> log_spots, double& value,
                               std::span<double> slopes) {
  if (Interrupted()) return absl::CancelledError("the query was interrupted");
  paid_.Resize(moves_.count(), moves_.rows());
  for (size_t i = 0; i < log_spots.size(); ++i) {
    std::ranges::transform(moves_[i], paid_[i].begin(),
                           [mean = log_spots[i] + drifts_[i]](double move) { return mean + move; });
  }
  const BasketEvent& event = process_.events()[arrival_];
  const bool pays = integrand_ == Integrand::kValue && !event.payments.empty();
  if (pays) {
    unpaid_ = paid_;
    event.Pay(paid_);
  }
  KTD_RETURN_IF_ERROR(EvaluateGreedily(!slopes.empty()));
  value = Expect(then_.values);
  if (slopes.empty()) return absl::OkStatus();
  FinishSlopes();
  if (pays) event.ScaleByPayments(unpaid_, paid_, slopes_);
  for (size_t i = 0; i < slopes.size(); ++i) slopes[i] = Expect(slopes_[i]);
  return absl::OkStatus();
}

double RowIntegral::ChanceOfHolding() const {
  double chance = 0;
  for (size_t node = 0; node < quadrature_.size(); ++node) {
    if (then_.choices[node] != kStop) chance += quadrature_.Weights(0)[node];
  }
  return chance;
}

absl::Status RowIntegral::EvaluateGreedily(bool with_slopes) {
  const size_t nodes = paid_.rows();
  Observation& seen = then_.observation;
  KTD_RETURN_IF_ERROR(process_.Observe(arrival_, paid_, seen));
  if (integrand_ == Integrand::kFit) std::ranges::fill(seen.stop_values, -kInfinity);
  then_.continuation.Resize(1, nodes);
  if (next_ == nullptr) {
    std::ranges::fill(then_.continuation[0], 0);
    slopes_.Resize(paid_.count(), nodes);
  } else if (with_slopes) {
    Columns gradient;
    next_->Gradient(seen.features, 0, gradient, then_.continuation[0]);
    process_.features(arrival_).PullBack(paid_, seen.features, std::move(gradient), slopes_);
  } else {
    next_->Evaluate(seen.features, then_.continuation);
  }
  then_.values.resize(nodes);
  then_.choices.resize(nodes);
  Backup(seen, then_.continuation, then_.values, then_.choices);
  return absl::OkStatus();
}

void RowIntegral::FinishSlopes() {
  std::vector<size_t> stopped;
  for (size_t node = 0; node < paid_.rows(); ++node) {
    if (then_.choices[node] == kStop) {
      stopped.push_back(node);
    } else {
      // This is the hedge, which only one asset has, and which is its own slope.
      slopes_[0][node] += then_.observation.known_rewards[0][node];
    }
  }
  Columns states;
  SelectRows(paid_, stopped, states);
  Columns of_payoffs;
  process_.PayoffSlopes(states, of_payoffs);
  for (size_t i = 0; i < slopes_.count(); ++i) {
    for (size_t k = 0; k < stopped.size(); ++k) slopes_[i][stopped[k]] = of_payoffs[i][k];
  }
}

double RowIntegral::Expect(std::span<const double> at_nodes) const {
  const std::span<const double> weights = quadrature_.Weights(0);
  return discount_ * std::transform_reduce(weights.begin(), weights.end(), at_nodes.begin(), 0.0);
}

}  // namespace kerneltd
