#include "tests/support/baskets/basket_options.h"

#include <cmath>
#include <deque>
#include <span>
#include <utility>

#include "core/options/engines/sampled/sampled_option.h"
#include "core/options/option_training.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

Solution Trained(const OptionProblem& problem, const SolverOptions& options) {
  Must(PlanTraining(problem, options));
  return Must(Train(problem, options));
}

Solution Sampled(const OptionProblem& problem, const SolverOptions& options,
                 const TrainingContext& context) {
  Must(PlanSampledTraining(problem, options));
  return Must(TrainBySampling(problem, options, context));
}

}  // namespace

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

BasketOption::BasketOption(const OptionProblem& problem, const SolverOptions& options)
    : BasketOption(problem, Trained(problem, options)) {}

BasketOption::BasketOption(OptionProblem problem, Solution solution)
    : problem_(std::move(problem)),
      solution_(std::move(solution)),
      pricer_(Must(OpenPricer(problem_, solution_.model))) {}

SampledOption::SampledOption(const OptionProblem& problem, const SolverOptions& options,
                             const TrainingContext& context)
    : BasketOption(problem, Sampled(problem, options, context)) {}

BasketQuote BasketOption::At(const std::vector<double>& spots, double time) const {
  return Rows(spots, time)[0];
}

BasketQuote BasketOption::WithGreeks(const std::vector<double>& spots, double time) const {
  return Rows(spots, time, {.delta = true, .gamma = true, .theta = true})[0];
}

BasketQuote BasketOption::Approximately(const std::vector<double>& spots, double time) const {
  return Rows(spots, time, {.delta = true, .gamma = true, .theta = true}, Effort::kApproximate)[0];
}

BasketQuote BasketOption::WithVegaAndRho(const std::vector<double>& spots, double time) const {
  return Rows(spots, time, {.vega = true, .rho = true})[0];
}

std::vector<BasketQuote> BasketOption::Rows(const std::vector<double>& spots, double time,
                                            WantedGreeks greeks, Effort effort) const {
  const size_t assets = problem_.market.assets.size();
  const size_t rows = spots.size() / assets;
  std::deque<std::vector<double>> storage;
  const auto column = [&](bool is_wanted, size_t width = 1) {
    return std::span(storage.emplace_back(is_wanted ? rows * width : 0));
  };
  const auto decisions = std::make_unique<bool[]>(rows);
  const PriceColumns columns = {.price = column(true),
                                .continuation = column(true),
                                .intrinsic = column(true),
                                .exercise = {decisions.get(), rows},
                                .delta = column(greeks.delta, assets),
                                .gamma = column(greeks.gamma, assets),
                                .theta = column(greeks.theta),
                                .vega = column(greeks.vega, assets),
                                .rho = column(greeks.rho),
                                .cross_gamma = column(greeks.cross_gamma, assets * assets),
                                .correlation = column(greeks.correlation),
                                .effort = effort};
  Must(pricer_->Price(Must(Locate(problem_.contract, time)), spots, columns));
  std::vector<BasketQuote> quotes;
  for (size_t row = 0; row < rows; ++row) {
    const auto one = [&](std::span<double> cells) { return cells.empty() ? 0 : cells[row]; };
    const auto many = [&](std::span<double> cells) {
      cells = cells.subspan(row * cells.size() / rows, cells.size() / rows);
      return std::vector(cells.begin(), cells.end());
    };
    quotes.push_back({one(columns.price), one(columns.continuation), one(columns.intrinsic),
                      decisions[row], many(columns.delta), many(columns.gamma), one(columns.theta),
                      many(columns.vega), one(columns.rho), many(columns.cross_gamma),
                      one(columns.correlation)});
  }
  return quotes;
}

}  // namespace kerneltd
