#include "core/options/risk/scenarios.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "absl/strings/str_format.h"
#include "core/options/engines/engine_choice.h"
#include "core/options/risk/implied_volatility.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Variances that differ by less are equal but for rounding.
constexpr double kRounding = 1e-12;

}  // namespace

absl::Status ShiftVolatilityChecked(Asset& asset, double shift) {
  if (shift == 0) return absl::OkStatus();
  const ForwardCurve variance =
      asset.heston ? ForwardCurve::FlatVolatility(std::sqrt(asset.heston->variance))
                   : asset.variance;
  double earlier_total = 0;
  for (const auto& [time, unshifted] : variance.points()) {
    const double volatility = unshifted + shift;
    if (!(volatility >= 0 && volatility < kMaxVolatility)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "volatility_shift is %g, but must leave the volatility of %g from 0 to below %g", shift,
          unshifted, kMaxVolatility));
    }
    const double total = volatility * volatility * time;
    if (total < earlier_total - kRounding) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "volatility_shift is %g, but the total variance would then fall before %g years", shift,
          time));
    }
    earlier_total = total;
  }
  asset.ShiftVolatility(shift);
  return absl::OkStatus();
}

ScenarioSet::ScenarioSet(std::span<const Scenario> scenarios) : size_(scenarios.size()) {
  for (size_t place = 0; place < scenarios.size(); ++place) {
    const Scenario& scenario = scenarios[place];
    Ladder& ladder = groups_[{scenario.volatility_shift, scenario.rate_shift}][scenario.time_index];
    ladder.spot_factors.push_back(1 + scenario.spot_shift);
    ladder.places.push_back(place);
  }
}

absl::StatusOr<double> ScenarioSet::Price(const OptionProblem& problem,
                                          std::span<const double> times,
                                          std::optional<double> tolerance,
                                          std::span<double> prices) const {
  std::ranges::fill(prices, 0);
  OptionProblem shifted = problem;
  double worst_error = 0;
  for (const auto& [shifts, ladders] : groups_) {
    shifted.market.assets = problem.market.assets;
    KTD_RETURN_IF_ERROR(ShiftVolatilityChecked(shifted.market.assets[0], shifts.first));
    shifted.market.rate = problem.market.rate.Shifted(shifts.second);
    KTD_ASSIGN_OR_RETURN(const double error,
                         PriceLadders(ladders, shifted, times, tolerance, prices));
    worst_error = std::max(worst_error, error);
  }
  return worst_error;
}

absl::StatusOr<double> ScenarioSet::PriceLadders(const Ladders& ladders,
                                                 const OptionProblem& problem,
                                                 std::span<const double> times,
                                                 std::optional<double> tolerance,
                                                 std::span<double> prices) {
  const double spot = problem.market.assets[0].spot;
  Coverage coverage = Coverage::TodaysPrice(problem);
  size_t longest = 0;
  for (const auto& [time_index, ladder] : ladders) {
    coverage.lowest_spot =
        std::min(coverage.lowest_spot, spot * std::ranges::min(ladder.spot_factors));
    coverage.highest_spot =
        std::max(coverage.highest_spot, spot * std::ranges::max(ladder.spot_factors));
    coverage.later_times = coverage.later_times || times[time_index] > 0;
    longest = std::max(longest, ladder.places.size());
  }
  KTD_ASSIGN_OR_RETURN(const auto option, SolveOneAsset(problem, {coverage, tolerance}));

  // The spots, and then the three columns that every pricer fills.
  std::vector<double> cells(4 * longest);
  const auto exercise = std::make_unique<bool[]>(longest);
  double worst_error = 0;
  for (const auto& [time_index, ladder] : ladders) {
    if (Interrupted()) return absl::CancelledError("the scenarios were interrupted");
    const absl::StatusOr<SchedulePosition> when = Locate(problem.contract, times[time_index]);
    if (!when.ok()) continue;
    const size_t rows = ladder.places.size();
    const auto column = [&](size_t index) { return std::span(cells).subspan(index * rows, rows); };
    const std::span<double> spots = column(0);
    for (size_t row = 0; row < rows; ++row) spots[row] = spot * ladder.spot_factors[row];
    const PriceColumns columns = {.price = column(1),
                                  .continuation = column(2),
                                  .intrinsic = column(3),
                                  .exercise = {exercise.get(), rows}};
    KTD_RETURN_IF_ERROR(option->Price(*when, spots, columns, {}));
    for (size_t row = 0; row < rows; ++row) prices[ladder.places[row]] = columns.price[row];
    KTD_ASSIGN_OR_RETURN(const double error, option->ErrorAtRows(*when, spots, {}));
    worst_error = std::max(worst_error, error);
  }
  return worst_error;
}

}  // namespace kerneltd
