#include "server/queries/chain_cost.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "server/messages/chains/chain_markets.h"

namespace kerneltd {
namespace {

constexpr double kLeastSeconds = 2e-4;
// A sweep's panels grow as its steps to the power 1.5.
constexpr double kSecondsPerStepAndRoot = 1.5e-7;
constexpr double kSecondsPerAmericanSweep = 12e-6;
constexpr double kSecondsPerAmericanDividend = 60e-6;
// An implied volatility takes about three sweeps, and so do the Greeks.
constexpr double kFurtherSweeps = 2;
// A spot between two dates, which is the slower kind.
constexpr double kSecondsPerScenarioPrice = 5e-7;
// Under a smile, over the two or three sweeps that refinement takes.
constexpr double kSecondsPerSmileStep = 2e-5;
constexpr double kSmileSetupSteps = 15;
constexpr double kAmericanSmileSteps = 100;
// The search on closed forms, whatever the rows.
constexpr double kCalibrationSeconds = 0.2;
// With an error's text. A total takes less.
constexpr size_t kReplyBytesPerRow = 400;

double SweepSeconds(const v1::PriceChainRequest& request, const v1::PriceChainRequest::Row& row) {
  const v1::Contract& contract = row.contract();
  if (contract.american()) {
    // On average, half of a market's dividends come before an expiry.
    const double dividends = AssetOf(request, row).dividends_size() / 2.0;
    return kSecondsPerAmericanSweep + kSecondsPerAmericanDividend * dividends;
  }
  const auto steps =
      std::max<double>(contract.exercise_count(), contract.exercise_times_size() + 1);
  return kSecondsPerStepAndRoot * steps * std::sqrt(steps);
}

size_t ScenarioSweeps(const v1::PriceChainRequest& request) {
  std::vector<std::pair<uint64_t, uint64_t>> shifts;
  for (const v1::Scenario& scenario : request.scenarios()) {
    // As bits, since a NaN has not been refused yet and cannot be sorted.
    shifts.emplace_back(std::bit_cast<uint64_t>(scenario.volatility_shift()),
                        std::bit_cast<uint64_t>(scenario.rate_shift()));
  }
  std::ranges::sort(shifts);
  return shifts.size() - std::ranges::unique(shifts).size();
}

bool HasSmile(const v1::PriceChainRequest& request, const v1::PriceChainRequest::Row& row) {
  const auto named = request.markets().find(row.market());
  const v1::Market& market = named == request.markets().end() ? request.market() : named->second;
  return request.calibrate() != v1::SMILE_MODEL_UNSPECIFIED ||
         std::ranges::any_of(market.assets(), [](const v1::Asset& asset) {
           return asset.has_heston() || asset.has_jumps();
         });
}

}  // namespace

QueryCost CostOf(const v1::PriceChainRequest& request) {
  const size_t rows = request.rows_size();
  const size_t scenarios = request.scenarios_size();
  const auto least_sweeps = static_cast<double>(1 + ScenarioSweeps(request));
  double seconds = kLeastSeconds + kSecondsPerScenarioPrice * static_cast<double>(rows * scenarios);
  for (const v1::PriceChainRequest::Row& row : request.rows()) {
    const int inversions =
        (row.has_market_price() || row.has_last_price()) + row.has_bid() + row.has_ask();
    const double sweeps = least_sweeps + kFurtherSweeps * (inversions + !request.greeks().empty());
    seconds += sweeps * SweepSeconds(request, row);
    if (HasSmile(request, row)) {
      const v1::Contract& contract = row.contract();
      const double steps = contract.american() ? kAmericanSmileSteps
                                               : kSmileSetupSteps + contract.exercise_count() +
                                                     contract.exercise_times_size();
      seconds += sweeps * kSecondsPerSmileStep * steps;
    }
  }
  if (request.calibrate() != v1::SMILE_MODEL_UNSPECIFIED) seconds += kCalibrationSeconds;
  // One for each market at most, one for the rows that have none, and the book's.
  const size_t totals = std::min<size_t>(request.markets_size() + 2, rows) + 1;
  return {seconds, (kReplyBytesPerRow + sizeof(double) * scenarios) * (rows + totals)};
}

}  // namespace kerneltd
