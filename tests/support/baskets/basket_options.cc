#include "tests/support/baskets/basket_options.h"

#include <cmath>
#include <utility>

#include "core/options/engines/sampled/sampled_option.h"
#include "core/options/option_training.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

std::vector<double> EqualCorrelations(size_t assets, double correlation) {
  std::vector<double> matrix(assets * assets, correlation);
  for (size_t i = 0; i < assets; ++i) matrix[i * assets + i] = 1;
  return matrix;
}

OptionProblem BasketPut(Basket basket, size_t assets) {
  const bool mean = basket == Basket::kArithmetic || basket == Basket::kGeometric;
  const Asset asset = {.spot = 100,
                       .variance = ForwardCurve::FlatVolatility(0.2),
                       .weight = mean ? 1.0 / static_cast<double>(assets) : 1};
  return {.contract = {.strike = 100, .exercise_times = EqualTimes(1, 10), .basket = basket},
          .market = {.rate = ForwardCurve::FlatRate(0.05),
                     .assets = std::vector(assets, asset),
                     .correlation = EqualCorrelations(assets, 0.2)}};
}

OptionProblem MaxCall(size_t assets) {
  OptionProblem problem = BasketPut(Basket::kMaximum, assets);
  problem.contract.right = Right::kCall;
  problem.contract.exercise_times = EqualTimes(3, 9);
  problem.market.correlation = EqualCorrelations(assets, 0);
  for (Asset& asset : problem.market.assets) asset.dividend_yield = ForwardCurve::FlatRate(0.1);
  return problem;
}

OptionProblem GeometricEquivalent(const OptionProblem& basket) {
  const std::vector<Asset>& assets = basket.market.assets;
  const double rate = basket.market.rate.Forward(0);
  double variance = 0;
  double drift = 0;
  for (size_t i = 0; i < assets.size(); ++i) {
    const double own = assets[i].variance.Forward(0);
    drift += assets[i].weight * (rate - assets[i].dividend_yield.Forward(0) - own / 2);
    for (size_t j = 0; j < assets.size(); ++j) {
      variance += assets[i].weight * assets[j].weight *
                  basket.market.correlation[i * assets.size() + j] *
                  std::sqrt(own * assets[j].variance.Forward(0));
    }
  }
  const Asset asset = {.spot = GeometricLevel(basket, SpotsOf(basket)),
                       .variance = ForwardCurve::FlatVolatility(std::sqrt(std::abs(variance))),
                       .dividend_yield = ForwardCurve::FlatRate(rate - drift - variance / 2)};
  return {.contract = basket.contract, .market = {.rate = basket.market.rate, .assets = {asset}}};
}

double GeometricLevel(const OptionProblem& basket, const std::vector<double>& spots) {
  double level = 1;
  for (size_t i = 0; i < spots.size(); ++i) {
    level *= std::pow(spots[i], basket.market.assets[i].weight);
  }
  return level;
}

std::vector<double> SpotsOf(const OptionProblem& problem, double scale) {
  std::vector<double> spots;
  for (const Asset& asset : problem.market.assets) spots.push_back(scale * asset.spot);
  return spots;
}

SampledOption::SampledOption(OptionProblem problem, const SolverOptions& options,
                             const TrainingContext& context)
    : problem_(std::move(problem)) {
  Must(PlanSampledTraining(problem_, options));
  solution_ = Must(TrainBySampling(problem_, options, context));
  pricer_ = Must(OpenPricer(problem_, solution_.model));
}

BasketQuote SampledOption::At(const std::vector<double>& spots, double time) const {
  return Quote(spots, time, false);
}

BasketQuote SampledOption::WithGreeks(const std::vector<double>& spots, double time) const {
  return Quote(spots, time, true);
}

BasketQuote SampledOption::AmongMany(const std::vector<double>& spots, double time) const {
  return Quote(spots, time, true, false, 10'000);
}

BasketQuote SampledOption::WithVegaAndRho(const std::vector<double>& spots, double time) const {
  return Quote(spots, time, false, true);
}

BasketQuote SampledOption::Quote(const std::vector<double>& spots, double time, bool greeks,
                                 bool market_greeks, size_t batch_rows) const {
  BasketQuote quote;
  quote.delta.resize(greeks ? spots.size() : 0);
  quote.gamma = quote.delta;
  quote.vega.resize(market_greeks ? spots.size() : 0);
  Must(pricer_->Price(Must(Locate(problem_.contract, time)), spots,
                      {.price = {&quote.price, 1},
                       .continuation = {&quote.continuation, 1},
                       .intrinsic = {&quote.intrinsic, 1},
                       .exercise = {&quote.exercise, 1},
                       .delta = quote.delta,
                       .gamma = quote.gamma,
                       .theta = {&quote.theta, greeks ? 1U : 0U},
                       .vega = quote.vega,
                       .rho = {&quote.rho, market_greeks ? 1U : 0U},
                       .batch_rows = batch_rows}));
  return quote;
}

}  // namespace kerneltd
