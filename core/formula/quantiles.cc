#include "core/formula/quantiles.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "core/support/normal.h"
#include "core/support/whole_numbers.h"

namespace kerneltd {
namespace {

namespace policies = boost::math::policies;
using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// Rarer counts could not be told apart in a cumulative probability.
constexpr double kLastCountScore = 7.5;

double TailOf(double score) { return InsideUnitInterval(NormalCdf(-std::abs(score))); }

// Walks from the normal approximation, since Boost's own quantile solves for a fraction first and
// takes ten times as long. `ratio(k)` is the chance of k + 1 over that of k.
template <typename Law, typename Ratio>
double WalkToCount(const Law& law, double most, Ratio ratio, double score) {
  double count = std::clamp(std::round(mean(law) + score * standard_deviation(law)), 0.0, most);
  double chance = pdf(law, count);
  // How far the chance of at most `count` is past that of the score.
  double excess =
      score < 0 ? cdf(law, count) - TailOf(score) : TailOf(score) - cdf(complement(law, count));
  while (excess < 0 && count < most && chance > 0) excess += chance *= ratio(count++);
  while (excess >= chance && count > 0 && chance > 0) {
    excess -= chance;
    chance /= ratio(--count);
  }
  return count;
}

// The chance of `count` + 1 over that of `count`.
double NextRatio(const CountLaw& law, double count) {
  if (law.operation == Operation::kPoisson) return law.first / (count + 1);
  if (law.operation == Operation::kGeometric) return 1 - law.first;
  return (Nearest(law.first) - count) / (count + 1) * law.second / (1 - law.second);
}

// Their sum, or NaN if they are no law's.
double TotalOf(std::span<const double> chances) {
  const double total = std::reduce(chances.begin(), chances.end());
  return std::abs(total - 1) <= kProbabilityTolerance && std::ranges::min(chances) >= 0 ? total
                                                                                        : kNan;
}

double CategoryAt(std::span<const double> chances, double score) {
  double left = NormalCdf(score) * TotalOf(chances);
  double category = kNan;
  for (size_t index = 0; index < chances.size() && left >= 0; ++index) {
    if (chances[index] > 0) category = index;
    left -= chances[index];
  }
  return category;
}

}  // namespace

double GammaAt(double score, double shape) {
  if (!(shape > 0 && std::isfinite(shape)) || std::isnan(score)) return kNan;
  return score < 0 ? boost::math::gamma_p_inv(shape, TailOf(score), Policy())
                   : boost::math::gamma_q_inv(shape, TailOf(score), Policy());
}

BetaDraw BetaAt(double score, double a, double b) {
  if (!(a > 0 && b > 0 && std::isfinite(a + b)) || std::isnan(score)) return {kNan, kNan};
  if (score > 0) {
    const BetaDraw mirrored = BetaAt(-score, b, a);
    return {mirrored.rest, mirrored.draw};
  }
  BetaDraw beta;
  beta.draw = boost::math::ibeta_inv(a, b, TailOf(score), &beta.rest, Policy());
  return beta;
}

double LogGamma(double value) { return boost::math::lgamma(value, Policy()); }

double CountLaw::At(double score) const {
  if (!(first >= 0 && std::isfinite(first)) || std::isnan(score)) return kNan;
  score = std::clamp(score, -kLastCountScore, kLastCountScore);
  const auto ratio = [this](double count) { return NextRatio(*this, count); };
  switch (operation) {
    case Operation::kCategorical:
      return CategoryAt(tables.Row(first), score);
    case Operation::kGeometric:
      if (first == 0 || first > 1) return kNan;
      return std::floor(std::log(NormalCdf(-score)) / std::log1p(-first));
    case Operation::kPoisson:
      if (first == 0) return 0;
      return WalkToCount(boost::math::poisson_distribution<double, Policy>(first), kInfinity, ratio,
                         score);
    default:
      const double trials = Nearest(first);
      if (!IsWhole(first) || !(second >= 0 && second <= 1)) return kNan;
      if (trials == 0 || second == 0 || second == 1) return trials * second;
      return WalkToCount(boost::math::binomial_distribution<double, Policy>(trials, second), trials,
                         ratio, score);
  }
}

bool CountLaw::List(Interval scores, size_t most, std::vector<double>& outcomes,
                    std::vector<double>& chances) const {
  const size_t start = chances.size();
  const auto add = [&](double outcome, double weight) {
    outcomes.push_back(outcome);
    chances.push_back(weight);
  };
  const double low = At(scores.low);
  if (std::isnan(low)) {
    add(kNan, 1);
  } else if (operation == Operation::kCategorical) {
    const std::span<const double> row = tables.Row(first);
    for (size_t index = 0; index < row.size(); ++index) {
      if (row[index] > 0) add(index, row[index]);
    }
  } else {
    const double others = At(scores.high) - low;
    if (!(others < most)) return false;
    add(low, 1);
    for (size_t index = 0; index < others; ++index) {
      add(low + index + 1, chances.back() * NextRatio(*this, low + index));
    }
  }
  const std::span<double> own = std::span(chances).subspan(start);
  const double total = std::reduce(own.begin(), own.end());
  for (double& chance : own) chance /= total;
  return own.size() <= most;
}

}  // namespace kerneltd
