#ifndef CORE_OPTIONS_ENGINES_HELD_ROW_H_
#define CORE_OPTIONS_ENGINES_HELD_ROW_H_

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// What an engine finds it worth to hold on to an option on one asset, at one spot.
struct HeldRow {
  // In money.
  double value = 0;
  double delta = 0;
  // Gamma times the square of the spot, in strikes.
  double convexity = 0;
  // Whether holding on is known to be better, even if rounding hides it.
  bool beats_exercise = false;
};

// Turns those into prices, decisions, delta, gamma and theta. Its arguments must outlive it.
class RowWriter {
 public:
  RowWriter(const OptionProblem& problem, const SchedulePosition& when, const PriceColumns& columns)
      : contract_(problem.contract),
        columns_(columns),
        rates_(problem.market.RatesAfter(0, when.time)),
        is_exercisable_(when.exercisable),
        per_strike_(1 / contract_.strike) {}

  // The spot in strikes. A value is a line beyond these bounds, whose squares are finite.
  static double Moneyness(double spot, double strike) {
    return std::clamp(spot / strike, 1e-100, 1e100);
  }
  double Moneyness(double spot) const { return Moneyness(spot * per_strike_, 1); }

  void Write(size_t row, double spot, const HeldRow& held) const {
    const double sign = contract_.sign();
    const double intrinsic = contract_.Payoff(spot);
    const bool may_pay = is_exercisable_ && intrinsic > 0;
    // Far from the strike, rounding could break these bounds, which the true values keep.
    double holding = std::max(held.value, 0.0) + 0.0;
    if (may_pay && held.beats_exercise && holding <= intrinsic) {
      holding = std::nextafter(intrinsic, kInfinity);
    }
    const double delta = sign * std::max(sign * held.delta, 0.0);

    const bool exercise = may_pay && intrinsic >= holding;
    columns_.continuation[row] = holding;
    columns_.price[row] = exercise ? intrinsic : holding;
    columns_.intrinsic[row] = intrinsic;
    columns_.exercise[row] = exercise;
    if (!columns_.delta.empty()) columns_.delta[row] = exercise ? sign : delta + 0.0;
    if (!columns_.gamma.empty()) {
      const double per_moneyness = 1 / Moneyness(spot);
      columns_.gamma[row] =
          exercise ? 0 : held.convexity * per_moneyness * per_moneyness * per_strike_;
    }
    if (!columns_.theta.empty()) {
      columns_.theta[row] =
          exercise ? 0 : rates_.Theta(holding, spot * delta, contract_.strike * held.convexity);
    }
  }

 private:
  const Contract& contract_;
  const PriceColumns& columns_;
  const LognormalStep rates_;
  const bool is_exercisable_;
  const double per_strike_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_HELD_ROW_H_
