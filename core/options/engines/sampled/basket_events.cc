#include "core/options/engines/sampled/basket_events.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/linalg/column_math.h"
#include "core/support/interval.h"

namespace kerneltd {

void BasketEvent::Pay(Columns& log_spots) const {
  const double least = std::exp(kLogOfZero);
  for (const auto& [asset, amount] : payments) {
    const std::span<double> column = log_spots[asset];
    ExpEach(column, column);
    for (double& spot : column) spot = std::max(spot - amount, least);
    LogEach(column, column);
  }
}

void BasketEvent::ScaleByPayments(const Columns& before, const Columns& after,
                                  Columns& slopes) const {
  for (const auto& [asset, amount] : payments) {
    for (size_t row = 0; row < slopes.rows(); ++row) {
      const bool wiped_out = after[asset][row] < kLogOfZero + 1;
      slopes[asset][row] *= wiped_out ? 0 : std::exp(before[asset][row] - after[asset][row]);
    }
  }
}

std::vector<BasketEvent> BasketEventsOf(const OptionProblem& problem) {
  std::map<double, BasketEvent> by_time = {{0, {}}};
  const auto at = [&](double time) -> BasketEvent& {
    const auto near = by_time.lower_bound(time - kTimeTolerance);
    if (near != by_time.end() && near->first <= time + kTimeTolerance) return near->second;
    return by_time[time] = {.time = time};
  };
  for (const double time : problem.contract.exercise_times) at(time).exercisable = true;
  const std::vector<Asset>& assets = problem.market.assets;
  const Interval life = {kTimeTolerance, problem.contract.expiry() + kTimeTolerance};
  for (size_t asset = 0; asset < assets.size(); ++asset) {
    for (const auto& [time, amount] : assets[asset].dividends) {
      if (life.Contains(time)) at(time).payments.push_back({asset, amount});
    }
    // The step's drift pays it, but the value at a fixed spot jumps there.
    for (const Dividend& dividend : assets[asset].proportional_dividends) {
      if (life.Contains(dividend.time)) at(dividend.time);
    }
  }
  std::vector<BasketEvent> events;
  for (auto& [time, event] : by_time) events.push_back(std::move(event));
  return events;
}

}  // namespace kerneltd
