#include "tests/support/options/flat_option.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/options/option_training.h"
#include "core/support/columns.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

std::vector<double> EqualTimes(double expiry, int count) {
  std::vector<double> times;
  for (int index = 1; index <= count; ++index) times.push_back(expiry * index / count);
  return times;
}

OptionProblem FlatOption::Problem() const {
  return {.contract = {.right = right, .strike = strike, .exercise_times = times},
          .market = {.rate = ForwardCurve::FlatRate(rate),
                     .assets = {{.spot = spot,
                                 .variance = ForwardCurve::FlatVolatility(volatility),
                                 .dividend_yield = ForwardCurve::FlatRate(dividend_yield),
                                 .dividends = dividends}}}};
}

OptionProblem FlatOption::American(double from) const {
  OptionProblem problem = Problem();
  problem.contract.exercise_times = {times.back()};
  problem.contract.american_from = from;
  return problem;
}

FlatOption RandomOption(std::mt19937_64& random, Variety variety) {
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto log_uniform = [&](double low, double high) {
    return std::exp(uniform(std::log(low), std::log(high)));
  };
  const int days = static_cast<int>(log_uniform(7, 15 * 365));
  const auto some_days = [&](double most) {
    std::set<int> chosen;
    for (int count = static_cast<int>(uniform(1, most)); count > 0; --count) {
      chosen.insert(static_cast<int>(uniform(1, days)));
    }
    return chosen;
  };
  FlatOption option;
  option.right = variety.calls && uniform(0, 1) < 0.5 ? Right::kCall : Right::kPut;
  option.strike = log_uniform(0.01, 1e5);
  option.spot = option.strike * uniform(0.8, 1.2);
  const double least_rate = variety.negative_rates ? -0.06 : 0;
  option.rate = uniform(least_rate, 0.12);
  option.dividend_yield = uniform(0, 1) < 0.3 ? 0 : uniform(least_rate, 0.1);
  option.volatility = log_uniform(0.08, 0.9);
  option.times.clear();
  for (const int day : some_days(16)) option.times.push_back(day / 365.0);
  option.times.push_back(days / 365.0);
  if (variety.dividends && uniform(0, 1) < 0.6) {
    for (const int day : some_days(5)) {
      option.dividends.push_back({day / 365.0, option.strike * log_uniform(0.002, 0.15)});
    }
  }
  return option;
}

TrainedOption::TrainedOption(OptionProblem problem, const SolverOptions& options)
    : problem_(std::move(problem)),
      solution_(Must(Train(problem_, options))),
      pricer_(Must(OpenPricer(problem_, solution_.model))) {}

std::vector<Quote> TrainedOption::At(const std::vector<double>& spots, double time) const {
  const size_t rows = spots.size();
  Columns values(8, rows);
  const auto exercise = std::make_unique<bool[]>(rows);
  Must(pricer_->Price(Must(Locate(problem_.contract, time)), spots,
                      {values[0],
                       values[1],
                       values[2],
                       {exercise.get(), rows},
                       values[3],
                       values[4],
                       values[5],
                       values[6],
                       values[7]}));
  std::vector<Quote> quotes;
  for (size_t row = 0; row < rows; ++row) {
    quotes.push_back({values[0][row], values[1][row], values[2][row], exercise[row], values[3][row],
                      values[4][row], values[5][row], values[6][row], values[7][row]});
  }
  return quotes;
}

}  // namespace kerneltd
