#ifndef CORE_OPTIONS_OPTION_PROBLEM_H_
#define CORE_OPTIONS_OPTION_PROBLEM_H_

#include <algorithm>
#include <vector>

#include "core/options/forward_curve.h"

namespace kerneltd {

// These values mean what their namesakes in option.proto do, with dates resolved to years since
// the valuation date. The core takes them as valid.

// Times this close, in years, are the same time.
inline constexpr double kTimeTolerance = 1e-9;

enum class Right { kPut, kCall };
enum class Basket { kArithmetic, kGeometric, kMaximum, kMinimum };

struct Contract {
  Right right = Right::kPut;
  double strike = 1;
  // Distinct, ascending and not negative. The last is the expiry.
  std::vector<double> exercise_times;
  Basket basket = Basket::kArithmetic;

  double expiry() const { return exercise_times.back(); }
  // The payoff's slope in what is struck, where the option is in the money.
  double sign() const { return right == Right::kCall ? 1 : -1; }
  double Payoff(double level) const { return std::max(0.0, sign() * (level - strike)); }
};

struct Dividend {
  double time = 0;
  double amount = 0;
};

struct Asset {
  double spot = 1;
  ForwardCurve variance = ForwardCurve::FlatVolatility(0);
  double dividend_yield = 0;
  // Positive amounts at distinct, ascending, positive times. Some may follow the expiry.
  std::vector<Dividend> dividends;
  double weight = 1;
};

struct Market {
  ForwardCurve rate = ForwardCurve::FlatRate(0);
  std::vector<Asset> assets;
  // The whole matrix, by rows. It may be singular.
  std::vector<double> correlation = {1};
};

struct OptionProblem {
  Contract contract;
  Market market;
  double spot_range = 0.2;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_PROBLEM_H_
