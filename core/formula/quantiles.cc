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
#include <utility>

#include "core/support/normal.h"
#include "core/support/whole_numbers.h"

namespace kerneltd {
namespace {

// The build makes every policy of Boost's return in place of throwing.
using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
// Slower, since it works in long double.
using WidePolicy = boost::math::policies::policy<>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// The chance beyond this is near the least that a double holds.
constexpr double kLastScore = 37;
// Further out, a sum of chances that starts nearer the middle loses all of the tail's digits.
constexpr double kLastWalkedScore = 7.5;
// Further out, the terms of Boost's incomplete beta function may underflow a double.
constexpr double kLastNarrowScore = 30;
// From this shape on, SkewedNormal is good to 1e-8 of a value, and Boost's series grow long.
constexpr double kNormalShape = 1e7;
// A gamma draw of this many times another's shape is constant beside it, to a double's precision.
constexpr double kConstantShape = 1e18;
// The logarithm of the least odds that are told from 0.
constexpr double kLeastLogOdds = -700;

double TailOf(double score) { return InsideUnitInterval(NormalCdf(-std::abs(score))); }

// The Cornish-Fisher quantile of log(A / B) less log(a / b), for gamma draws of large shapes.
double SkewedNormal(double score, double a, double b) {
  return score * std::sqrt(1 / a + 1 / b) + (1 / b - 1 / a) * (score * score + 2) / 6;
}

BetaDraw WithLogOdds(double log_odds) {
  const double odds = std::exp(-std::abs(log_odds));
  const BetaDraw lower{odds / (1 + odds), 1 / (1 + odds)};
  return log_odds < 0 ? lower : BetaDraw{lower.rest, lower.draw};
}

// The log odds below which a beta draw has the chance `tail`. The logarithm of that chance is
// concave in them, so Newton's method converges. Bisection takes over where the chance underflows.
// Boost's own inverse gives up on laws as plain as beta(2, 5).
template <typename Precision>
double BetaLogOdds(double tail, double a, double b, double guess) {
  Interval bracket{kLeastLogOdds, -kLeastLogOdds};
  double at = std::clamp(guess, bracket.low, bracket.high);
  for (double last_step = kInfinity;;) {
    const auto [draw, rest] = WithLogOdds(at);
    const double chance = at < 0 ? boost::math::ibeta(a, b, draw, Precision())
                                 : boost::math::ibetac(b, a, rest, Precision());
    const double density = at < 0 ? boost::math::ibeta_derivative(a, b, draw, Precision())
                                  : boost::math::ibeta_derivative(b, a, rest, Precision());
    const double excess = std::log(chance / tail);
    const double step = -excess * chance / (density * draw * rest);
    if (std::abs(excess) < 1e-7 && std::isfinite(step)) return at + step;
    (excess > 0 ? bracket.high : bracket.low) = at;
    const bool gains =
        at + step > bracket.low && at + step < bracket.high && std::abs(step) < 0.9 * last_step;
    const double next = gains ? at + step : std::midpoint(bracket.low, bracket.high);
    last_step = std::abs(next - at);
    // At the bracket's end the draw underflows, rather than pass for the least that is told from 0.
    if (last_step <= 1e-15 * std::max(1.0, std::abs(at)))
      return std::abs(next) > -kLeastLogOdds - 1e-9 ? std::copysign(kInfinity, next) : next;
    at = next;
  }
}

// The least count that `passes`, for a test that holds from some count on, and at `most`.
template <typename Test>
double FirstCount(Test passes, double guess, double most) {
  double low = -1;
  double high = guess;
  while (high < most && !passes(high)) low = std::exchange(high, std::min(2 * high + 1, most));
  while (high - low > 1) {
    const double middle = std::floor(std::midpoint(low, high));
    (passes(middle) ? high : low) = middle;
  }
  return high;
}

// Walks from the normal approximation, since Boost's own quantile solves for a fraction first and
// takes ten times as long. `ratio(k)` is the chance of k + 1 over that of k.
template <typename Law, typename Ratio>
double WalkToCount(const Law& law, double most, Ratio ratio, double score) {
  double count = std::clamp(std::round(mean(law) + score * standard_deviation(law)), 0.0, most);
  const double tail = TailOf(score);
  // How far the chance of at most `own` is past that of the score.
  const auto excess_at = [&](double own) {
    return score < 0 ? cdf(law, own) - tail : tail - cdf(complement(law, own));
  };
  if (std::abs(score) > kLastWalkedScore) {
    return FirstCount([&](double own) { return !(excess_at(own) < 0); }, count, most);
  }
  double chance = pdf(law, count);
  double excess = excess_at(count);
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
  return std::abs(total - 1) <= kProbabilityTolerance &&
                 std::ranges::min(chances) >= -kChanceRounding
             ? total
             : kNan;
}

// Counts from the nearer end, where a rare category keeps its digits.
double CategoryAt(std::span<const double> chances, double score) {
  double left = TailOf(score) * TotalOf(chances);
  double category = kNan;
  for (size_t passed = 0; passed < chances.size() && left >= 0; ++passed) {
    const size_t index = score < 0 ? passed : chances.size() - 1 - passed;
    if (chances[index] > 0) category = index;
    left -= std::max(chances[index], 0.0);
  }
  return category;
}

}  // namespace

double GammaAt(double score, double shape) {
  if (!(shape > 0 && std::isfinite(shape)) || std::isnan(score)) return kNan;
  score = std::clamp(score, -kLastScore, kLastScore);
  if (shape >= kNormalShape) return shape * std::exp(SkewedNormal(score, shape, kInfinity));
  return score < 0 ? boost::math::gamma_p_inv(shape, TailOf(score), Policy())
                   : boost::math::gamma_q_inv(shape, TailOf(score), Policy());
}

BetaDraw BetaAt(double score, double a, double b) {
  if (!(a > 0 && b > 0 && std::isfinite(a + b)) || std::isnan(score)) return {kNan, kNan};
  if (score > 0) {
    const BetaDraw mirrored = BetaAt(-score, b, a);
    return {mirrored.rest, mirrored.draw};
  }
  score = std::max(score, -kLastScore);
  const double middle = std::log(a) - std::log(b);
  if (std::min(a, b) >= kNormalShape) return WithLogOdds(middle + SkewedNormal(score, a, b));
  if (b > kConstantShape * std::max(a, 1.0)) return {GammaAt(score, a) / b, 1};
  if (a > kConstantShape * std::max(b, 1.0)) return {1, GammaAt(-score, b) / a};
  const auto solve = score < -kLastNarrowScore ? BetaLogOdds<WidePolicy> : BetaLogOdds<Policy>;
  return WithLogOdds(solve(TailOf(score), a, b, middle + score * std::sqrt(1 / a + 1 / b)));
}

double LogGamma(double value) { return boost::math::lgamma(value, Policy()); }

double CountLaw::At(double score) const {
  if (!(first >= 0 && std::isfinite(first)) || std::isnan(score)) return kNan;
  score = std::clamp(score, -kLastScore, kLastScore);
  const auto ratio = [this](double count) { return NextRatio(*this, count); };
  switch (operation) {
    case Operation::kCategorical:
      return CategoryAt(tables.Row(first), score);
    case Operation::kGeometric:
      if (first == 0 || first > 1) return kNan;
      return std::floor((score < 0 ? std::log1p(-TailOf(score)) : std::log(TailOf(score))) /
                        std::log1p(-first));
    case Operation::kPoisson:
      if (first == 0) return 0;
      return WalkToCount(boost::math::poisson_distribution<double, Policy>(first), kInfinity, ratio,
                         score);
    default:
      const double trials = Nearest(first);
      if (!IsWhole(first) || !(second >= 0 && second <= 1)) return kNan;
      if (trials == 0 || second == 0 || second == 1) return trials * second;
      if (std::abs(score) > kLastNarrowScore) {
        return WalkToCount(boost::math::binomial_distribution<double, WidePolicy>(trials, second),
                           trials, ratio, score);
      }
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
