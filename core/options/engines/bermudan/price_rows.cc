#include "core/options/engines/bermudan/price_rows.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/column_math.h"

namespace kerneltd {
namespace {

// The remainder is a line beyond this ratio of spot to strike, and the ratio's square is finite.
constexpr double kExtremeMoneyness = 1e100;

double Moneyness(double spot, double per_strike) {
  return std::clamp(spot * per_strike, 1 / kExtremeMoneyness, kExtremeMoneyness);
}

// Sets `logs` to each row's log moneyness, and makes or refills `table` for them.
void Tabulate(const PanelSum& continuation, std::span<const double> spots, double per_strike,
              std::span<double> logs, std::optional<PanelTable>& table) {
  std::ranges::transform(spots, logs.begin(),
                         [&](double spot) { return Moneyness(spot, per_strike); });
  LogEach(logs, logs);
  if (table) return table->Refill(continuation);
  Interval span = {kInfinity, -kInfinity};
  for (const double x : logs) span = Hull(span, {x, x});
  table.emplace(continuation, span, spots.size());
}

}  // namespace

void PriceRows(const OptionProblem& problem, const SchedulePosition& when, const Event& event,
               const PanelSum& continuation, std::span<const double> spots,
               const PriceColumns& columns, std::span<double> bounded,
               std::optional<PanelTable>& table) {
  const Contract& contract = problem.contract;
  const double strike = contract.strike;
  const double per_strike = 1 / strike;
  const double sign = contract.sign();

  // This column holds each row's log moneyness until the row is priced.
  const std::span<double> logs = bounded.empty() ? columns.continuation : bounded;
  Tabulate(continuation, spots, per_strike, logs, table);

  const PriceLine trend = continuation.trend();
  const LognormalStep rates = problem.market.RatesAfter(0, when.time);
  const double least_gamma = event.is_convex ? 0 : -kInfinity;
  const bool waiting_is_better = when.exercisable && !event.may_exercise;

  for (size_t row = 0; row < spots.size(); ++row) {
    const double spot = spots[row];
    const Jet jet = table->At(continuation, logs[row]);
    const double level = strike * (jet.value + trend.constant);
    if (!bounded.empty()) bounded[row] = level + trend.slope * std::min(spot, strike);
    if (columns.price.empty()) continue;
    const double intrinsic = contract.Payoff(spot);
    // Far from the strike, rounding could break these bounds, which the true values keep.
    double holding = std::max(level + trend.slope * spot, 0.0);
    if (waiting_is_better && intrinsic > 0 && holding <= intrinsic) {
      holding = std::nextafter(intrinsic, kInfinity);
    }
    columns.continuation[row] = holding;
    const double per_moneyness = 1 / Moneyness(spot, per_strike);
    const double delta = sign * std::max(sign * (jet.slope * per_moneyness + trend.slope), 0.0);
    const double convexity = std::max(jet.convexity, least_gamma);

    const bool exercise = when.exercisable && intrinsic > 0 && intrinsic >= holding;
    columns.price[row] = exercise ? intrinsic : holding;
    columns.intrinsic[row] = intrinsic;
    columns.exercise[row] = exercise;
    if (!columns.delta.empty()) columns.delta[row] = exercise ? sign : delta + 0.0;
    if (!columns.gamma.empty()) {
      columns.gamma[row] = exercise ? 0 : convexity * per_moneyness * per_moneyness * per_strike;
    }
    if (!columns.theta.empty()) {
      columns.theta[row] = exercise ? 0 : rates.Theta(holding, spot * delta, strike * convexity);
    }
  }
}

}  // namespace kerneltd
