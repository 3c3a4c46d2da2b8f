#include "core/options/market.h"

#include <algorithm>
#include <cmath>

#include "core/options/contract.h"

namespace kerneltd {

double Asset::Payout(double from, double to) const {
  double payout = dividend_yield.Accrued(from, to);
  auto dividend =
      std::ranges::upper_bound(proportional_dividends, from + kTimeTolerance, {}, &Dividend::time);
  for (; dividend != proportional_dividends.end() && dividend->time <= to + kTimeTolerance;
       ++dividend) {
    payout -= std::log1p(-dividend->amount);
  }
  return payout;
}

LognormalStep Market::RatesAfter(size_t asset, double time) const {
  time += kTimeTolerance;
  return {rate.Forward(time), assets[asset].dividend_yield.Forward(time),
          assets[asset].variance.Forward(time)};
}

}  // namespace kerneltd
