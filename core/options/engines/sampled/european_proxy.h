#ifndef CORE_OPTIONS_ENGINES_SAMPLED_EUROPEAN_PROXY_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_EUROPEAN_PROXY_H_

#include <cstddef>
#include <vector>

#include "core/options/engines/sampled/market_step.h"
#include "core/options/option_problem.h"
#include "core/support/columns.h"

namespace kerneltd {

// A closed form for the European option on a basket, as of one time. It takes the
// level at the expiry to be lognormal, which is good to about a percent. As a feature it brings in
// the bend at the strike and each asset's own volatility, income and correlations, and leaves
// kernels only the rest to learn.
//
// Stored models are functions of it, so it must never change. Immutable.
class EuropeanProxy {
 public:
  // The first feature is the undiscounted price. A maximum or a minimum also has the deviation of
  // the log level: for a call, times the forward.
  static size_t FeatureCount(Basket basket) { return IsExtreme(basket) ? 2 : 1; }

  // As of the expiry. `problem` is not geometric, and must outlive this and its copies.
  explicit EuropeanProxy(const OptionProblem& problem);

  // As of a time before this one's.
  EuropeanProxy Earlier(double time) const;

  // Fills the first columns of `features`, which has the rows of `log_spots`.
  void Compute(const Columns& log_spots, Columns& features) const;

  // The chain rule. The first columns of `gradient` are a function's derivatives in the features,
  // and what they make of those in the log prices is added to `slopes`.
  void PullBack(const Columns& log_spots, const Columns& gradient, Columns& slopes) const;

 private:
  struct Terms;
  bool extreme() const { return IsExtreme(problem_->contract.basket); }
  void FindTerms(const Columns& log_spots, Terms& terms) const;

  const OptionProblem* problem_;
  double time_;
  // A minimum is the maximum of the negated logarithms.
  double sign_;
  // The assets from the calmest up. What follows is in that order.
  std::vector<size_t> order_;
  // From a log price now to the mean of the weighted one at the expiry, or for a sum to the
  // logarithm of its forward.
  std::vector<double> offsets_;
  std::vector<double> covariance_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_EUROPEAN_PROXY_H_
