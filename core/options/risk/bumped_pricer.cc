#include "core/options/risk/bumped_pricer.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/options/correlation.h"
#include "core/support/status_macros.h"

namespace kerneltd {

struct BumpedPricer::Shifted {
  explicit Shifted(const OptionProblem& unshifted) : problem(unshifted) {}

  OptionProblem problem;
  double shift = 0;
  absl::StatusOr<std::unique_ptr<const SolvedOption>> option;
};

BumpedPricer::BumpedPricer(const OptionProblem& problem, std::unique_ptr<const SolvedOption> option)
    : problem_(problem),
      option_(std::move(option)),
      shifted_(rate() + (problem.market.assets.size() > 1 ? 2 : 1)) {}

BumpedPricer::~BumpedPricer() {
  for (const auto& shifted : shifted_) delete shifted.load();
}

absl::Status BumpedPricer::Price(const SchedulePosition& when, std::span<const double> spots,
                                 const PriceColumns& columns) const {
  const size_t assets = problem_.market.assets.size();
  const size_t rows = columns.price.size();
  const WantedGreeks greeks = {.vega = !columns.vega.empty(),
                               .rho = !columns.rho.empty(),
                               .correlation = !columns.correlation.empty()};
  // A column for each asset, where a reply has a row of them.
  std::vector<double> vegas(columns.vega.size());
  absl::InlinedVector<SolvedOption::Neighbour, 2> neighbours;
  absl::InlinedVector<double, 2> shifts;
  for (Input input = 0; input < shifted_.size(); ++input) {
    if (!IsWanted(input, greeks)) continue;
    KTD_ASSIGN_OR_RETURN(const Shifted* shifted, SolveShifted(input));
    const std::span<double> whole_market = input == rate() ? columns.rho : columns.correlation;
    neighbours.push_back({shifted->option->get(), input < rate()
                                                      ? std::span(vegas).subspan(input * rows, rows)
                                                      : whole_market});
    shifts.push_back(shifted->shift);
  }
  // One asset's matrix of gammas is its gamma.
  const bool is_one_gamma = assets == 1 && !columns.cross_gamma.empty();
  PriceColumns own = columns;
  if (is_one_gamma) own.gamma = columns.cross_gamma;
  KTD_RETURN_IF_ERROR(option_->Price(when, spots, own, neighbours));
  if (is_one_gamma && !columns.gamma.empty()) std::ranges::copy(own.gamma, columns.gamma.begin());

  for (size_t i = 0; i < neighbours.size(); ++i) {
    const std::span<double> changes = neighbours[i].changes;
    for (size_t row = 0; row < rows; ++row)
      changes[row] = columns.exercise[row] ? 0 : changes[row] / shifts[i];
  }
  for (size_t asset = 0; greeks.vega && asset < assets; ++asset) {
    for (size_t row = 0; row < rows; ++row)
      columns.vega[row * assets + asset] = vegas[asset * rows + row];
  }
  return absl::OkStatus();
}

PricingCost BumpedPricer::Cost(const SchedulePosition& when, WantedGreeks greeks,
                               Effort /*effort*/) const {
  PricingCost cost = option_->Cost(when);
  const PricingCost unshifted = cost;
  for (Input input = 0; input < shifted_.size(); ++input) {
    if (!IsWanted(input, greeks)) continue;
    const Shifted* shifted = shifted_[input];
    const bool is_solved = shifted != nullptr && shifted->option.ok();
    const PricingCost more = is_solved ? (*shifted->option)->Cost(when) : unshifted;
    cost.setup_seconds += more.setup_seconds + (is_solved ? 0 : option_->SolveSeconds());
    cost.row_seconds += more.row_seconds;
  }
  return cost;
}

bool BumpedPricer::IsWanted(Input input, WantedGreeks greeks) const {
  if (input < rate()) return greeks.vega;
  return input == rate() ? greeks.rho : greeks.correlation;
}

// The volatility goes up, because it may be zero. The rate goes the way that favours waiting: where
// early exercise is just about to pay, as at a rate of zero, the price bends sharply the other way.
absl::StatusOr<double> BumpedPricer::Shift(Input input, Market& market) const {
  if (input > rate()) return ShiftCorrelations(option_->nearby_shift(), market);
  const double shift = option_->nearby_shift() * (input < rate() ? 1 : problem_.contract.sign());
  if (input < rate()) {
    market.assets[input].ShiftVolatility(shift);
  } else {
    market.rate = market.rate.Shifted(shift);
  }
  return shift;
}

absl::StatusOr<const BumpedPricer::Shifted*> BumpedPricer::SolveShifted(Input input) const {
  const Shifted* shifted = shifted_[input];
  if (shifted == nullptr) {
    auto mine = std::make_unique<Shifted>(problem_);
    KTD_ASSIGN_OR_RETURN(mine->shift, Shift(input, mine->problem.market));
    mine->option = option_->SolveNearby(mine->problem);
    // Any other failure would only happen again.
    if (absl::IsCancelled(mine->option.status())) return mine->option.status();
    if (shifted_[input].compare_exchange_strong(shifted, mine.get())) shifted = mine.release();
  }
  KTD_RETURN_IF_ERROR(shifted->option.status());
  return shifted;
}

}  // namespace kerneltd
