#include "core/options/engines/small_basket/timeline.h"

#include <algorithm>
#include <cmath>

#include "core/options/correlation.h"
#include "core/options/engines/sampled/milestones.h"
#include "core/support/normal.h"

namespace kerneltd::small_basket {
namespace {

// Leaves each asset about a thousandth of its deviation for itself. Less would ruin the deltas.
constexpr double kLeastEigenvalue = 5e-7;
// A dividend leaves at least this share of itself, which bounds the log prices below.
constexpr double kLeastRemainder = 0.005;
// Beyond this many deviations lies 3e-7 of the probability.
constexpr double kReach = 5;

}  // namespace

Timeline::Timeline(const OptionProblem& problem) : problem_(problem) {
  const Market& market = problem.market;
  for (const Milestone& milestone : MilestonesOf(problem)) {
    if (milestone.time == 0) continue;
    Date& date = dates_.emplace_back(Date{milestone.time, milestone.exercisable});
    for (const auto& [asset, amount] : milestone.payments) {
      date.cash[asset] = amount / market.assets[asset].spot;
    }
  }
  // A step's kernel is a product over the lattice's axes only while the volatilities hold still.
  for (const Asset& asset : market.assets) {
    const std::span<const CurvePoint> points = asset.variance.points();
    for (const CurvePoint& point : points.first(points.size() - 1)) {
      const size_t next = After(point.time);
      if (next == size() || point.time <= Start(next) + kTimeTolerance) continue;
      dates_.insert(dates_.begin() + static_cast<ptrdiff_t>(next), Date{point.time});
    }
  }

  independence_ = std::max(kLeastEigenvalue - LeastEigenvalue(market.correlation, assets()), 0.0);
  Matrix correlation = {};
  for (int i = 0; i < assets(); ++i) {
    for (int j = 0; j < assets(); ++j) {
      correlation[i][j] = i == j ? 1 : (1 - independence_) * market.correlation[i * assets() + j];
    }
  }
  correlation_factor_ = Cholesky(correlation, assets());
}

size_t Timeline::After(double time) const {
  return std::ranges::upper_bound(dates_, time + kTimeTolerance, {}, &Date::time) - dates_.begin();
}

size_t Timeline::NextExercise(size_t date) const {
  while (!dates_[date].exercisable) ++date;
  return date;
}

StepLaw Timeline::LawTo(size_t date, double time) const {
  StepLaw law = {.discount = std::exp(-problem_.market.rate.Accrued(time, dates_[date].time))};
  for (int i = 0; i < assets(); ++i) {
    const LognormalStep step = problem_.market.Step(i, time, dates_[date].time);
    law.drift[i] = step.drift();
    const double deviation = std::sqrt(step.variance);
    for (int j = 0; j <= i; ++j) law.factor[i][j] = deviation * correlation_factor_[i][j];
  }
  return law;
}

Matrix Timeline::CovarianceTo(size_t date, double time) const {
  Matrix covariance = {};
  for (size_t next = After(time); next <= date; ++next) {
    AddSquare(LawTo(next, std::max(time, Start(next))).factor, covariance);
  }
  return covariance;
}

double Timeline::PriceAfter(size_t date, int asset, double price) const {
  const double cash = dates_[date].cash[asset];
  return std::max(price - cash, kLeastRemainder * cash);
}

double Timeline::LogPriceAfter(size_t date, int asset, double log_price) const {
  if (dates_[date].cash[asset] == 0) return log_price;
  return std::log(PriceAfter(date, asset, std::exp(log_price)));
}

double Timeline::Reach(const Matrix& covariance) const {
  if (problem_.contract.right == Right::kPut && !problem_.IsSpread()) return kReach;
  // A payoff that grows with a price draws its value from one deviation's square further out.
  double variance = 0;
  for (int i = 0; i < assets(); ++i) variance = std::max(variance, covariance[i][i]);
  return kReach + std::sqrt(variance);
}

double Timeline::Bias(const Vector& lowest) const {
  const Matrix life = CovarianceTo(size() - 1, 0);
  const std::vector<double> spots = problem_.TodaysSpots();
  double bias = 0;
  for (int i = 0; i < assets(); ++i) {
    const double deviation = std::sqrt(life[i][i]);
    // On a kink, the price is in proportion to the noise across it.
    bias += NormalDensity(0) * std::sqrt(independence_) * deviation * problem_.Notional();
    double paid = 0;
    double largest = 0;
    for (const Date& date : dates_) {
      paid += date.cash[i];
      largest = std::max(largest, date.cash[i]);
    }
    if (paid == 0) continue;
    const auto level_at = [&](double share) {
      std::vector<double> moved = spots;
      moved[i] *= share;
      return problem_.Level(moved);
    };
    const double chance_of_ruin = NormalCdf((std::log(paid) - lowest[i]) / deviation);
    bias += chance_of_ruin * std::abs(level_at(kLeastRemainder * largest) - level_at(0));
  }
  return bias;
}

}  // namespace kerneltd::small_basket
