#ifndef CORE_OPTIONS_ENGINES_SAMPLED_MARKET_STEP_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_MARKET_STEP_H_

#include <cstddef>
#include <vector>

#include "core/options/option_problem.h"
#include "core/support/columns.h"

namespace kerneltd {

inline bool IsExtreme(Basket basket) {
  return basket == Basket::kMaximum || basket == Basket::kMinimum;
}

// The times in (from, to] at which some forward volatility may change, and `to`.
std::vector<double> SegmentEnds(const Market& market, double from, double to);

// The mean over the assets of the standard deviation of the log price at the expiry.
double LifeDeviation(const OptionProblem& problem);

// By rows: correlation_ij times the integral of volatility_i * volatility_j.
std::vector<double> Covariance(const Market& market, double from, double to);

// By rows: the lower triangular matrix whose product with its transpose is the correlation matrix.
std::vector<double> CorrelationFactor(const Market& market);

// The joint law of the assets' log prices from one time to another, leaving cash dividends out.
struct MarketStep {
  static MarketStep Between(const OptionProblem& problem, double from, double to);

  // moved = log_spots + drifts + factor * normals. Each has a column per asset.
  void Move(const Columns& log_spots, const Columns& normals, Columns& moved) const;

  // Turns a gradient in the log prices into one in the normal draws.
  void PullBack(const Columns& gradients, Columns& directions) const;

  std::vector<double> drifts;
  std::vector<double> deviations;
  // By rows. Its product with its transpose is the covariance. For a maximum or a minimum it is
  // symmetric, so that each asset has a draw that is mostly its own. Otherwise it is triangular,
  // which is quicker.
  std::vector<double> factor;
  std::vector<double> transposed_factor;
  double discount = 1;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_MARKET_STEP_H_
