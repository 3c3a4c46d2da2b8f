#include "server/queries/chain_cost.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {
namespace {

constexpr double kLeastSeconds = 2e-4;
// A sweep's panels grow as its steps to the power 1.5.
constexpr double kSecondsPerStepAndRoot = 1.5e-7;
// An implied volatility takes about three sweeps, and so do the Greeks.
constexpr double kFurtherSweeps = 2;
// With an error's text.
constexpr size_t kReplyBytesPerRow = 400;

}  // namespace

QueryCost CostOf(const v1::PriceChainRequest& request) {
  double seconds = kLeastSeconds;
  for (const v1::PriceChainRequest::Row& row : request.rows()) {
    const v1::Contract& contract = row.contract();
    const auto steps =
        std::max<double>(contract.exercise_count(), contract.exercise_times_size() + 1);
    const int inversions =
        (row.has_market_price() || row.has_last_price()) + row.has_bid() + row.has_ask();
    const double sweeps = 1 + kFurtherSweeps * (inversions + !request.greeks().empty());
    seconds += sweeps * kSecondsPerStepAndRoot * steps * std::sqrt(steps);
  }
  return {seconds, kReplyBytesPerRow * request.rows_size()};
}

}  // namespace kerneltd
