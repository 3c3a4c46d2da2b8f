#ifndef TESTS_BENCHMARKS_BASKETS_PEERS_H_
#define TESTS_BENCHMARKS_BASKETS_PEERS_H_

#include "core/options/option_problem.h"

namespace kerneltd {

// A short run of a Monte Carlo peer, from which its time to any standard error follows.
struct PeerRun {
  // This charges nothing for the peer's bias, although more paths would not remove it.
  double SecondsTo(double error) const {
    return fixed_seconds + path_seconds * (standard_error / error) * (standard_error / error);
  }

  double value = 0;
  double standard_error = 0;
  // What does not grow with the paths, and what does.
  double fixed_seconds = 0;
  double path_seconds = 0;
};

// These two take an arithmetic put or a max-call on like assets in a flat market, with equally
// spaced dates.

// Longstaff-Schwartz on StOpt's local linear regression, priced on fresh paths with a European
// control variate taken at the exercise time. It borrows the product's SIMD paths.
PeerRun StOptBasket(const OptionProblem& problem);

// MCAmericanBasketEngine, with antithetic paths.
PeerRun QuantLibBasket(const OptionProblem& problem);

// examples/swing.json with all its rights, by value iteration on StOpt's local linear regression
// and antithetic paths.
PeerRun StOptSwing(double log_price);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_BASKETS_PEERS_H_
