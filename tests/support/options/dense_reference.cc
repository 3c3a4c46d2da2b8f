#include "tests/support/options/dense_reference.h"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <map>
#include <numbers>

#include "core/support/interval.h"

namespace kerneltd {
namespace {

using Gauss = boost::math::quadrature::gauss<double, 20>;
constexpr double kReach = 8.5;
constexpr double kPanelDeviations = 4;

struct Date {
  bool exercisable = false;
  double dividend = 0;
};

// The value of holding on over one step, as a function of the log spot.
struct Holding {
  double drift = 0;
  double deviation = 1;
  double discount = 0;
  // Below this log spot the value is taken to be linear in the spot, down to `at_zero`.
  double lowest = -kInfinity;
  double at_zero = 0;
  std::vector<double> nodes;
  std::vector<double> masses;

  ReferenceValue At(double x) const {
    if (x < lowest) return {std::lerp(at_zero, At(lowest).continuation, std::exp(x - lowest))};
    double sums[3] = {};
    const double mean = x + drift;
    for (size_t i = std::ranges::lower_bound(nodes, mean - kReach * deviation) - nodes.begin();
         i < nodes.size() && nodes[i] < mean + (kReach + deviation) * deviation; ++i) {
      const double z = (nodes[i] - mean) / deviation;
      const double term = masses[i] * std::exp(-0.5 * z * z);
      sums[0] += term;
      sums[1] += term * z / deviation;
      sums[2] += term * (z * z - 1) / (deviation * deviation);
    }
    const double scale = discount / (deviation * std::sqrt(2 * std::numbers::pi));
    return {scale * sums[0], scale * sums[1] * std::exp(-x),
            scale * (sums[2] - sums[1]) * std::exp(-2 * x)};
  }
};

// Adds each log spot in `range` at which the best decision changes.
void AddBoundaries(const Contract& contract, const Holding& after, Interval range, double spacing,
                   std::vector<double>& edges) {
  const auto exercises = [&](double x) {
    const double payoff = contract.Payoff(std::exp(x));
    return payoff > 0 && payoff > after.At(x).continuation;
  };
  bool previous = exercises(range.low);
  for (double x = range.low; x < range.high; x += spacing) {
    if (exercises(x + spacing) == previous) continue;
    Interval bracket = {x, x + spacing};
    for (int halving = 0; halving < 40; ++halving) {
      const double middle = 0.5 * (bracket.low + bracket.high);
      (exercises(middle) == previous ? bracket.low : bracket.high) = middle;
    }
    edges.push_back(bracket.low);
    previous = !previous;
  }
}

// The edges of panels over `range` on which the value just before `date` is smooth.
std::vector<double> PanelEdges(const Contract& contract, const Holding& after, Date date,
                               Interval range, double deviation) {
  const double width = kPanelDeviations * std::min({deviation, after.deviation, 0.5});
  std::vector<double> edges;
  for (double x = range.low; x < range.high + width; x += width) edges.push_back(x);
  if (date.exercisable) AddBoundaries(contract, after, range, width / 16, edges);
  if (date.dividend > 0) {
    for (int halving = 0; halving < 30; ++halving) edges.push_back(range.low - halving);
    for (double& edge : edges) edge = std::log(std::exp(edge) + date.dividend);
    for (double y = std::log(date.dividend); y > range.low - width; y -= width) edges.push_back(y);
  }
  std::ranges::sort(edges);
  return edges;
}

void Integrate(const Contract& contract, const Holding& after, Date date, Interval range,
               Holding& before) {
  const auto value = [&](double spot) {
    const double holding = spot > 0 ? after.At(std::log(spot)).continuation : after.at_zero;
    return std::max(holding, date.exercisable ? contract.Payoff(spot) : 0);
  };
  before.at_zero = before.discount * value(0);
  const std::vector<double> edges = PanelEdges(contract, after, date, range, before.deviation);
  for (size_t panel = 0; panel + 1 < edges.size(); ++panel) {
    const double radius = 0.5 * (edges[panel + 1] - edges[panel]);
    for (int i = -10; i < 10; ++i) {
      const int index = i < 0 ? -1 - i : i;
      const double y = edges[panel] + radius * (1 + (i < 0 ? -1 : 1) * Gauss::abscissa()[index]);
      before.nodes.push_back(y);
      before.masses.push_back(radius * Gauss::weights()[index] *
                              value(std::max(std::exp(y) - date.dividend, 0.0)));
    }
  }
}

}  // namespace

std::vector<ReferenceValue> DenseReference(const OptionProblem& problem, double time,
                                           const std::vector<double>& spots) {
  const Contract& contract = problem.contract;
  const Asset& asset = problem.market.assets[0];
  std::map<double, Date> dates;
  double lowest_spot = std::ranges::min(spots);
  for (const double exercise_time : contract.exercise_times) {
    dates[exercise_time].exercisable = true;
  }
  for (const auto [ex_time, amount] : asset.dividends) {
    dates[ex_time].dividend = amount;
    lowest_spot = std::min(lowest_spot, amount);
  }
  std::erase_if(dates, [&](const auto& date) {
    return date.first <= time || date.first > contract.expiry();
  });
  const double variance = asset.variance.Accrued(time, contract.expiry());
  const double spread = kReach * std::sqrt(variance) + 0.5 * variance +
                        std::abs(problem.market.rate.Accrued(time, contract.expiry())) +
                        std::abs(asset.Payout(time, contract.expiry()));
  const Interval wanted = {std::log(lowest_spot) - spread,
                           std::log(std::ranges::max(spots)) + spread};

  Holding after;
  for (auto date = dates.rbegin(); date != dates.rend(); ++date) {
    const double start = std::next(date) == dates.rend() ? time : std::next(date)->first;
    const double interest = problem.market.rate.Accrued(start, date->first);
    const double step_variance = asset.variance.Accrued(start, date->first);
    Holding before = {.drift = interest - asset.Payout(start, date->first) - 0.5 * step_variance,
                      .deviation = std::sqrt(step_variance),
                      .discount = std::exp(-interest),
                      .lowest = wanted.low};
    const double margin = kReach * before.deviation + std::abs(before.drift);
    Integrate(contract, after, date->second, {wanted.low - margin, wanted.high}, before);
    after = std::move(before);
  }
  std::vector<ReferenceValue> values;
  for (const double spot : spots) values.push_back(after.At(std::log(spot)));
  return values;
}

}  // namespace kerneltd
