#include "core/options/risk/bumped_pricer.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/support/status_macros.h"

namespace kerneltd {

struct BumpedPricer::Shifted {
  explicit Shifted(const OptionProblem& unshifted) : problem(unshifted) {}

  OptionProblem problem;
  absl::StatusOr<std::unique_ptr<const SolvedOption>> option;
};

BumpedPricer::BumpedPricer(const OptionProblem& problem, std::unique_ptr<const SolvedOption> option)
    : problem_(problem), option_(std::move(option)) {}

BumpedPricer::~BumpedPricer() {
  for (const auto& shifted : shifted_) delete shifted.load();
}

absl::Status BumpedPricer::Price(const SchedulePosition& when, std::span<const double> spots,
                                 const PriceColumns& columns) const {
  const std::array<std::span<double>, kCurves> greeks = {columns.vega, columns.rho};
  absl::InlinedVector<SolvedOption::Neighbour, kCurves> neighbours;
  for (const Curve curve : {kVolatility, kRate}) {
    if (greeks[curve].empty()) continue;
    KTD_ASSIGN_OR_RETURN(const SolvedOption* shifted, SolveShifted(curve));
    neighbours.push_back({shifted, greeks[curve]});
  }
  KTD_RETURN_IF_ERROR(option_->Price(when, spots, columns, neighbours));
  for (const Curve curve : {kVolatility, kRate}) {
    if (greeks[curve].empty()) continue;
    const double shift = ShiftOf(curve);
    for (size_t row = 0; row < greeks[curve].size(); ++row) {
      greeks[curve][row] = columns.exercise[row] ? 0 : greeks[curve][row] / shift;
    }
  }
  return absl::OkStatus();
}

PricingCost BumpedPricer::Cost(const SchedulePosition& when, WantedGreeks greeks,
                               size_t /*rows*/) const {
  PricingCost cost = option_->Cost(when);
  const PricingCost unshifted = cost;
  for (const Curve curve : {kVolatility, kRate}) {
    if (!(curve == kVolatility ? greeks.vega : greeks.rho)) continue;
    const Shifted* shifted = shifted_[curve];
    const bool is_solved = shifted != nullptr && shifted->option.ok();
    const PricingCost more = is_solved ? (*shifted->option)->Cost(when) : unshifted;
    cost.setup_seconds += more.setup_seconds + (is_solved ? 0 : option_->SolveSeconds());
    cost.row_seconds += more.row_seconds;
  }
  return cost;
}

// The volatility goes up, because it may be zero. The rate goes the way that favours waiting: where
// early exercise is just about to pay, as at a rate of zero, the price bends sharply the other way.
double BumpedPricer::ShiftOf(Curve curve) const {
  return option_->nearby_shift() * (curve == kVolatility ? 1 : problem_.contract.sign());
}

absl::StatusOr<const SolvedOption*> BumpedPricer::SolveShifted(Curve curve) const {
  const Shifted* shifted = shifted_[curve];
  if (shifted == nullptr) {
    auto mine = std::make_unique<Shifted>(problem_);
    Market& market = mine->problem.market;
    ForwardCurve& moved = curve == kVolatility ? market.assets[0].variance : market.rate;
    moved = moved.Shifted(ShiftOf(curve));
    mine->option = option_->SolveNearby(mine->problem);
    // Any other failure would only happen again.
    if (absl::IsCancelled(mine->option.status())) return mine->option.status();
    if (shifted_[curve].compare_exchange_strong(shifted, mine.get())) shifted = mine.release();
  }
  KTD_RETURN_IF_ERROR(shifted->option.status());
  return shifted->option->get();
}

}  // namespace kerneltd
