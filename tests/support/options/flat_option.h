#ifndef TESTS_SUPPORT_OPTIONS_FLAT_OPTION_H_
#define TESTS_SUPPORT_OPTIONS_FLAT_OPTION_H_

#include <memory>
#include <random>
#include <vector>

#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// `count` equally spaced times, the last at `expiry`.
std::vector<double> EqualTimes(double expiry, int count);

// An option on one asset in a flat market.
struct FlatOption {
  Right right = Right::kPut;
  double spot = 100;
  double strike = 100;
  double rate = 0.05;
  double dividend_yield = 0;
  double volatility = 0.2;
  std::vector<double> times = EqualTimes(1, 12);
  std::vector<Dividend> dividends;

  OptionProblem Problem() const;
  // The same, exercisable at any instant from `from` to the last of the times.
  OptionProblem American(double from = 0) const;
};

// What RandomOption may draw, besides a put with a positive rate.
struct Variety {
  bool calls = false;
  bool negative_rates = false;
  bool dividends = false;
};

// Strikes from 0.01 to 100,000, expiries from a week to 15 years, and up to 16 exercise times. All
// times are whole days.
FlatOption RandomOption(std::mt19937_64& random, Variety variety = {});

// An option trained by the default method. Its methods throw on an error.
class TrainedOption {
 public:
  explicit TrainedOption(OptionProblem problem, const SolverOptions& options = {});
  explicit TrainedOption(const FlatOption& option) : TrainedOption(option.Problem()) {}

  // With every Greek.
  Quote At(double spot, double time = 0) const { return At(std::vector{spot}, time)[0]; }
  std::vector<Quote> At(const std::vector<double>& spots, double time = 0) const;

  const Solution& solution() const { return solution_; }
  const OptionPricer& pricer() const { return *pricer_; }

 private:
  OptionProblem problem_;
  Solution solution_;
  std::unique_ptr<const OptionPricer> pricer_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_OPTIONS_FLAT_OPTION_H_
