#include "core/options/engines/american/stretches.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/support/interval.h"

namespace kerneltd {
namespace {

// The first of the items, which are in order of time, to come after `time`.
template <typename Item>
const Item* FirstAfter(std::span<const Item> items, double time) {
  const auto item = std::ranges::upper_bound(items, time + kTimeTolerance, {}, &Item::time);
  return item == items.end() ? nullptr : &*item;
}

// The last point of a curve is no knot: its forward runs on.
double NextKnot(const ForwardCurve& curve, double time) {
  const CurvePoint* knot = FirstAfter(curve.points().first(curve.points().size() - 1), time);
  return knot == nullptr ? kInfinity : knot->time;
}

// A flat curve may be given as many points, whose forwards differ by rounding.
bool Continues(const Stretch& earlier, const Stretch& later) {
  constexpr double kRounding = 1e-11;
  return earlier.drop.is_none() && earlier.is_exercisable == later.is_exercisable &&
         std::abs(earlier.rates.interest - later.rates.interest) < kRounding &&
         std::abs(earlier.rates.payout - later.rates.payout) < kRounding &&
         std::abs(earlier.rates.variance - later.rates.variance) <=
             kRounding * later.rates.variance;
}

}  // namespace

Stretches StretchesBetween(const OptionProblem& problem, double from, double to) {
  const Asset& asset = problem.market.assets[0];
  const double opening = *problem.contract.american_from;
  Stretches stretches;
  while (from < to - kTimeTolerance) {
    Stretch stretch = {.start = from,
                       .rates = problem.market.RatesAfter(0, from),
                       .is_exercisable = opening <= from + kTimeTolerance};
    const Dividend* cash = FirstAfter<Dividend>(asset.dividends, from);
    const Dividend* share = FirstAfter<Dividend>(asset.proportional_dividends, from);
    stretch.end =
        std::min({to, stretch.is_exercisable ? to : opening, NextKnot(problem.market.rate, from),
                  NextKnot(asset.variance, from), NextKnot(asset.dividend_yield, from),
                  cash ? cash->time : to, share ? share->time : to});
    if (stretch.end >= to - kTimeTolerance) stretch.end = to;
    const auto is_due = [&](const Dividend* dividend) {
      return dividend != nullptr && dividend->time <= stretch.end + kTimeTolerance;
    };
    if (is_due(cash)) stretch.drop.cash = cash->amount / problem.contract.strike;
    if (is_due(share)) stretch.drop.kept = 1 - share->amount;
    from = stretch.end;
    if (!stretches.empty() && Continues(stretches.back(), stretch)) {
      stretch.start = stretches.back().start;
      stretches.pop_back();
    }
    stretches.push_back(stretch);
  }
  return stretches;
}

}  // namespace kerneltd
