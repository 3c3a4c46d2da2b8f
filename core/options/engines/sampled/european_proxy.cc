#include "core/options/engines/sampled/european_proxy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/moments/lognormal_sum.h"
#include "core/kernels/moments/normal_maximum.h"
#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"
#include "core/support/normal.h"

namespace kerneltd {
namespace {

// Cash dividends count as a share of today's spot, which leaves at least this much of it.
constexpr double kLeastShareLeft = 0.1;
// Further out the normal tail is as good as zero, and would be computed slowly.
constexpr double kFarTail = 20;

double ShareLeftByDividends(const Asset& asset, double from, double to) {
  double left = 1;
  for (const auto& [time, amount] : asset.dividends) {
    if (time > from + kTimeTolerance && time <= to + kTimeTolerance) left -= amount / asset.spot;
  }
  return std::max(left, kLeastShareLeft);
}

// The columns of Black's formula. Each chance is that of ending in the money: as the market has it,
// and with the level as the unit of account.
enum Term : size_t { kForward, kQuantile, kChance, kLevelsChance, kTermCount };

}  // namespace

struct EuropeanProxy::Terms {
  Columns means;
  Columns moments;
  Columns black;
};

EuropeanProxy::EuropeanProxy(const OptionProblem& problem)
    : problem_(&problem),
      time_(problem.contract.expiry()),
      sign_(problem.contract.basket == Basket::kMinimum ? -1 : 1),
      order_(problem.market.assets.size()),
      offsets_(order_.size()),
      covariance_(order_.size() * order_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  // In single precision, so that no machine's rounding decides a tie.
  std::ranges::stable_sort(order_, {}, [&](size_t i) {
    return static_cast<float>(problem.market.assets[i].variance.Accrued(0, time_));
  });
}

EuropeanProxy EuropeanProxy::Earlier(double time) const {
  const Market& market = problem_->market;
  const double expiry = problem_->contract.expiry();
  const size_t count = order_.size();
  const std::vector<double> added = Covariance(market, time, time_);
  EuropeanProxy earlier = *this;
  earlier.time_ = time;
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      earlier.covariance_[i * count + j] += added[order_[i] * count + order_[j]];
    }
    const Asset& asset = market.assets[order_[i]];
    earlier.offsets_[i] = std::log(asset.weight * ShareLeftByDividends(asset, time, expiry)) +
                          market.rate.Accrued(time, expiry) - asset.Payout(time, expiry) -
                          (extreme() ? earlier.covariance_[i * count + i] / 2 : 0);
  }
  return earlier;
}

void EuropeanProxy::FindTerms(const Columns& log_spots, Terms& terms) const {
  auto& [means, moments, black] = terms;
  means.Resize(order_.size(), log_spots.rows());
  for (size_t i = 0; i < order_.size(); ++i) {
    std::ranges::transform(log_spots[order_[i]], means[i].begin(),
                           [sign = sign_, offset = offsets_[i]](double log_spot) {
                             return sign * (log_spot + offset);
                           });
  }
  (extreme() ? NormalMaximum : LognormalSum)(means, covariance_, moments);
  const double right = problem_->contract.sign();
  const double log_strike = std::log(problem_->contract.strike);
  black.Resize(kTermCount, log_spots.rows());
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    const double mean = sign_ * moments[0][row];
    const double deviation = moments[1][row];
    const double quantile = right * (mean - log_strike) / deviation;
    black[kForward][row] = mean + deviation * deviation / 2;
    black[kQuantile][row] = std::max(quantile, -kFarTail);
    black[kLevelsChance][row] = std::max(quantile + right * deviation, -kFarTail);
  }
  ExpEach(black[kForward], black[kForward]);
  NormalCdfEach(black[kQuantile], black[kChance]);
  NormalCdfEach(black[kLevelsChance], black[kLevelsChance]);
}

void EuropeanProxy::Compute(const Columns& log_spots, Columns& features) const {
  thread_local Terms terms;
  FindTerms(log_spots, terms);
  const Columns& black = terms.black;
  const double right = problem_->contract.sign();
  const double strike = problem_->contract.strike;
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    const double forward = black[kForward][row];
    features[0][row] = right * (forward * black[kLevelsChance][row] - strike * black[kChance][row]);
    if (extreme()) features[1][row] = terms.moments[1][row] * (right > 0 ? forward : 1);
  }
}

void EuropeanProxy::PullBack(const Columns& log_spots, const Columns& gradient,
                             Columns& slopes) const {
  Terms terms;
  FindTerms(log_spots, terms);
  const Columns& black = terms.black;
  const double right = problem_->contract.sign();
  const double strike = problem_->contract.strike;
  Columns in_moments(2, log_spots.rows());
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    const double forward = black[kForward][row];
    const double deviation = terms.moments[1][row];
    const double in_price = gradient[0][row];
    const double in_spread = extreme() ? gradient[1][row] * (right > 0 ? forward : 1) : 0;
    const double in_log_forward = in_price * right * forward * black[kLevelsChance][row] +
                                  (right > 0 ? in_spread * deviation : 0);
    in_moments[0][row] = sign_ * in_log_forward;
    in_moments[1][row] = in_log_forward * deviation + in_spread +
                         in_price * strike * NormalDensity(black[kQuantile][row]);
  }
  Columns in_means;
  (extreme() ? PullBackNormalMaximum : PullBackLognormalSum)(terms.means, covariance_, in_moments,
                                                             in_means);
  for (size_t i = 0; i < order_.size(); ++i) AddScaled(in_means[i], sign_, 0, slopes[order_[i]]);
}

}  // namespace kerneltd
