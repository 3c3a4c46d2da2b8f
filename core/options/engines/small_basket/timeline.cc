#include "core/options/engines/small_basket/timeline.h"

#include <algorithm>
#include <cmath>

#include "core/options/correlation.h"
#include "core/options/engines/sampled/basket_events.h"
#include "core/support/normal.h"

namespace kerneltd::small_basket {
namespace {

// Leaves each asset about a thousandth of its deviation for itself. Less would ruin the deltas.
constexpr double kLeastEigenvalue = 5e-7;
// A dividend leaves at least this share of itself, which bounds the log prices below.
constexpr double kLeastRemainder = 0.005;
// Beyond this many deviations lies 3e-7 of the probability.
constexpr double kReach = 5;
// That serves while each asset has this share of its deviation to itself.
constexpr double kUsualPivot = 0.3;
// Added noise gains at each of the kinks that a path meets, which is worth about this many of one.
constexpr double kSwitchesOnPath = 2;

// The exposures of least variance, each within a few times its own of `legs`, by coordinate
// descent.
Vector CalmestMix(const Matrix& covariance, const Vector& legs, int assets) {
  constexpr double kMostMove = 3;
  constexpr int kPasses = 50;
  Vector mix = legs;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (int i = 0; i < assets; ++i) {
      const double best = mix[i] - Dot(covariance[i], mix) / covariance[i][i];
      mix[i] = legs[i] * std::clamp(best / legs[i], 1 / kMostMove, kMostMove);
    }
  }
  return mix;
}

}  // namespace

Timeline::Timeline(const OptionProblem& problem)
    : problem_(problem), is_bounded_(problem.contract.right == Right::kPut && !problem.IsSpread()) {
  const Market& market = problem.market;
  for (const BasketEvent& event : BasketEventsOf(problem)) {
    if (event.time == 0) continue;
    Date& date = dates_.emplace_back(Date{event.time, event.exercisable});
    for (const auto& [asset, amount] : event.payments) {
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
  // Gammas divide what the tails lose by the least variance, so the loss must fall as that does.
  double pivot = kUsualPivot;
  for (int i = 0; i < assets(); ++i) pivot = std::min(pivot, correlation_factor_[i][i]);
  least_reach_ = std::sqrt(kReach * kReach + 4 * std::log(kUsualPivot / pivot));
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
  double most_variance = 0;
  for (int i = 0; i < assets(); ++i) {
    const LognormalStep step = problem_.market.Step(i, time, dates_[date].time);
    law.drift[i] = step.drift();
    most_variance = std::max(most_variance, step.variance);
    const double deviation = std::sqrt(step.variance);
    for (int j = 0; j <= i; ++j) law.factor[i][j] = deviation * correlation_factor_[i][j];
  }
  law.reach = Reach(most_variance);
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

double Timeline::Reach(const Matrix& covariance) const {
  double variance = 0;
  for (int i = 0; i < assets(); ++i) variance = std::max(variance, covariance[i][i]);
  return Reach(variance);
}

// A payoff that grows with a price draws its value from one deviation's square further out.
double Timeline::Reach(double most_variance) const {
  return least_reach_ + (is_bounded_ ? 0 : std::sqrt(most_variance));
}

// On a kink, the price is in proportion to the deviation across it. So noise that is added matters
// most at the kink that had least.
double Timeline::BiasOfIndependence(const Matrix& life) const {
  if (independence_ == 0) return 0;
  double bias = 0;
  const auto try_kink = [&](const Vector& normal) {
    double added = 0;
    for (int i = 0; i < assets(); ++i) added += independence_ * normal[i] * normal[i] * life[i][i];
    const double before = std::max(Dot(normal, Times(life, normal)) - added, 0.0);
    bias = std::max(
        bias, kSwitchesOnPath * NormalDensity(0) * (std::sqrt(before + added) - std::sqrt(before)));
  };
  Vector legs = {};
  for (int i = 0; i < assets(); ++i) {
    const Asset& asset = problem_.market.assets[i];
    const bool is_sum = problem_.contract.basket == Basket::kArithmetic;
    legs[i] = asset.weight * (is_sum ? asset.spot : problem_.Notional());
    for (int j = 0; j < i && !is_average(); ++j) {
      Vector ridge = {};
      ridge[i] = problem_.Notional();
      ridge[j] = -problem_.Notional();
      try_kink(ridge);
    }
  }
  if (is_average()) try_kink(CalmestMix(life, legs, assets()));
  return bias;
}

double Timeline::Bias(const Vector& lowest) const {
  const Matrix life = CovarianceTo(size() - 1, 0);
  const std::vector<double> spots = problem_.TodaysSpots();
  double bias = BiasOfIndependence(life);
  for (int i = 0; i < assets(); ++i) {
    const double deviation = std::sqrt(life[i][i]);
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
