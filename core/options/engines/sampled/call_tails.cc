#include "core/options/engines/sampled/call_tails.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "core/linalg/column_products.h"

namespace kerneltd {
namespace {

// With less deviation than this in its logarithm by the expiry, plain paths reach a part's tail.
constexpr double kLeastVolatileDeviation = 0.75;
// Over one step. Beyond this, the interval misses the price far more often than it says.
constexpr double kMostStepDeviation = 3.01;
// The mean value over a region reaches this many times the strike or today's level only by its
// tail.
constexpr double kMostUsualMultiple = 3;

// The level is at most a weighted sum of these. A minimum is at most the geometric mean.
std::vector<Powers> PartsOfLevel(const OptionProblem& problem) {
  const std::vector<Asset>& assets = problem.market.assets;
  const Basket basket = problem.contract.basket;
  if (basket == Basket::kMinimum) {
    return {Powers(assets.size(), 1 / static_cast<double>(assets.size()))};
  }
  const bool geometric = basket == Basket::kGeometric;
  std::vector parts(geometric ? 1 : assets.size(), Powers(assets.size()));
  for (size_t i = 0; i < assets.size(); ++i) {
    parts[geometric ? 0 : i][i] = geometric ? assets[i].weight : 1;
  }
  return parts;
}

double Variance(const Powers& part, const std::vector<double>& covariance) {
  double variance = 0;
  for (size_t i = 0; i < part.size(); ++i) {
    if (part[i] == 0) continue;
    variance += part[i] *
                std::transform_reduce(part.begin(), part.end(), &covariance[i * part.size()], 0.0);
  }
  return variance;
}

}  // namespace

std::vector<Powers> VolatileParts(const OptionProblem& problem) {
  const bool is_bounded = problem.contract.right == Right::kPut && !problem.IsSpread();
  if (problem.market.assets.size() == 1 || is_bounded) return {};
  const std::vector<double> covariance = Covariance(problem.market, 0, problem.contract.expiry());
  std::vector<Powers> parts = PartsOfLevel(problem);
  std::erase_if(parts, [&](const Powers& part) {
    return Variance(part, covariance) < kLeastVolatileDeviation * kLeastVolatileDeviation;
  });
  return parts;
}

absl::Status CheckTails(const OptionProblem& problem) {
  const std::vector<Powers> parts = VolatileParts(problem);
  const std::vector<BasketEvent> events = BasketEventsOf(problem);
  for (size_t next = 1; !parts.empty() && next < events.size(); ++next) {
    const double from = events[next - 1].time;
    const double to = events[next].time;
    const std::vector<double> covariance = Covariance(problem.market, from, to);
    for (const Powers& part : parts) {
      const double deviation = std::sqrt(Variance(part, covariance));
      if (!(deviation > kMostStepDeviation)) continue;
      return absl::InvalidArgumentError(absl::StrFormat(
          "volatility times the root of the time from %g to %g years is %.3g, but for a basket "
          "call or a spread it must be at most %.0f between two dates. Volatilities are decimals, "
          "such as 0.2",
          from, to, deviation, kMostStepDeviation));
    }
  }
  return absl::OkStatus();
}

std::vector<double> TailDrifts(const std::vector<Powers>& parts, const MarketStep& law) {
  const size_t count = law.drifts.size();
  std::vector<double> drifts(parts.size() * count);
  for (size_t k = 0; k < parts.size(); ++k) {
    for (size_t i = 0; i < count; ++i) {
      if (parts[k][i] == 0) continue;
      AddScaled({&law.factor[i * count], count}, parts[k][i], 0, {&drifts[k * count], count});
    }
  }
  return drifts;
}

PathTilts TiltsOf(const OptionProcess& process) {
  const std::vector<Powers> parts = VolatileParts(process.problem());
  PathTilts tilts;
  for (int step = 0; !parts.empty() && step < *process.shape().horizon; ++step) {
    tilts.push_back(TailDrifts(parts, process.LawFrom(step, process.events()[step].time)));
  }
  return tilts;
}

double MostUsualValue(const OptionProcess& process) {
  std::array<double, 1> level;
  process.basket().Levels(process.TodaysStates(1), level);
  return kMostUsualMultiple * std::max(level[0], process.problem().Notional());
}

}  // namespace kerneltd
