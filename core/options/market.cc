#include "core/options/market.h"

#include <algorithm>
#include <cmath>

#include "core/options/contract.h"

namespace kerneltd {

void Asset::SetDynamics(const Asset& from) {
  variance = from.variance;
  heston = from.heston;
  jumps = from.jumps;
}

void Asset::ShiftVolatility(double shift) {
  if (heston) {
    heston->variance = std::pow(std::sqrt(heston->variance) + shift, 2);
  } else {
    variance = variance.Shifted(shift);
  }
}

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
