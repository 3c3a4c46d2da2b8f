#ifndef TESTS_SUPPORT_OPTIONS_QUANTLIB_PEER_H_
#define TESTS_SUPPORT_OPTIONS_QUANTLIB_PEER_H_

#include <functional>

#include "tests/support/options/flat_option.h"

namespace kerneltd {

struct FiniteDifferenceGrid {
  int time_steps = 100;
  int spot_steps = 400;
};

struct PeerQuote {
  double price = 0;
  double delta = 0;
  double gamma = 0;
};

// These run QuantLib's finite differences with its most accurate scheme for a Bermudan option:
// modified Craig-Sneyd, with no damping steps. Every time must be a whole number of days, of which
// a year has `days_a_year`, 365 or 360.

double QuantLibPrice(const FlatOption& option, FiniteDifferenceGrid grid, int days_a_year = 365);

double QuantLibAmericanPrice(const FlatOption& option, FiniteDifferenceGrid grid);

// A basket of two like-weighted assets in a flat market, with a year of 360 days. It is their mean,
// maximum or minimum.
double QuantLibPairPrice(const OptionProblem& problem, FiniteDifferenceGrid grid);

// The American price by QuantLib's fixed point, in its fast or its accurate scheme. No dividends.
double QuantLibFixedPointPrice(const FlatOption& option, bool is_accurate);

// Solves once and keeps the solver, to answer for any spot. For options with no cash dividends.
std::function<PeerQuote(double)> KeptQuantLibSolver(const FlatOption& option,
                                                    FiniteDifferenceGrid grid, int days_a_year);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_OPTIONS_QUANTLIB_PEER_H_
