#include "core/options/engines/sampled/basket_features.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"
#include "core/linalg/power_sums.h"
#include "core/options/engines/sampled/european_proxy.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/spot_spread.h"
#include "core/support/interval.h"
#include "core/support/mean.h"

namespace kerneltd {
namespace {

// In a maximum or minimum of up to this many unlike assets, each one's share is a feature for
// the kernels. Otherwise their mean traits are.
constexpr size_t kMostShares = 5;
// With a LifeDeviation below this share of its spot range, an option bends too sharply at the
// strike for kernels alone. Above it, a proxy gains little for its cost unless the assets that lead
// differ.
constexpr double kSharpShareOfRange = 0.7;
// If any log price has more deviation than this by the expiry, the level is far from lognormal.
constexpr float kWildestForProxy = 2.25;
// A price that dividends have taken below this share of one of them is as good as zero.
constexpr double kNegligibleShare = 0.01;

// Reused, because allocation would cost as much as the arithmetic.
struct Scratch {
  Columns floored;
  Columns sizes;
  Columns sums;
  Columns combined;
};

Scratch& ThreadScratch() {
  thread_local Scratch scratch;
  return scratch;
}

bool Differ(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return most - least > 1e-12;
}

// Rows of numbers, one per asset, that tell the assets apart. Empty if they are all alike.
std::vector<double> TraitsOf(const OptionProblem& problem, const MarketStep& life, bool extreme) {
  const Market& market = problem.market;
  const size_t count = market.assets.size();
  std::vector<double> incomes;
  std::vector<double> correlations;
  for (size_t i = 0; i < count; ++i) {
    const Asset& asset = market.assets[i];
    double income = asset.Payout(0, problem.contract.expiry());
    for (const auto& [time, amount] : asset.dividends) {
      if (time <= problem.contract.expiry() + kTimeTolerance) income += amount / asset.spot;
    }
    incomes.push_back(income);
    for (size_t j = 0; j < i; ++j) correlations.push_back(market.correlation[i * count + j]);
  }
  std::vector<double> traits;
  if (Differ(life.deviations)) {
    traits = life.deviations;
    for (const double deviation : life.deviations) traits.push_back(deviation * deviation);
  }
  if (Differ(incomes)) traits.insert(traits.end(), incomes.begin(), incomes.end());
  if (!extreme || count > kMostShares || (traits.empty() && !Differ(correlations))) return traits;
  // The last share follows from the others.
  traits.assign((count - 1) * count, 0);
  for (size_t i = 0; i + 1 < count; ++i) traits[i * count + i] = 1;
  return traits;
}

// Whether it does so where a European option does. If the drift outruns the noise, early exercise
// moves the bend elsewhere. In single precision, so that no machine's rounding decides a tie.
bool BendsSharply(const OptionProblem& problem, const MarketStep& life) {
  const auto deviation = static_cast<float>(LifeDeviation(problem));
  return deviation < static_cast<float>(kSharpShareOfRange * SpotRangeOf(problem)) &&
         deviation > static_cast<float>(std::abs(Mean(life.drifts)));
}

void ScaleColumns(const std::vector<double>& scales, std::vector<double>& matrix) {
  for (size_t i = 0; i < matrix.size(); ++i) matrix[i] *= scales[i % scales.size()];
}

}  // namespace

FeatureSet ChooseFeatures(const OptionProblem& problem) {
  const BasketFeatures most(problem, {.proxy = true, .shares = true});
  if (most.proxy_count() == 0) return {};
  const MarketStep life = MarketStep::Between(problem, 0, problem.contract.expiry());
  const bool wild = static_cast<float>(std::ranges::max(life.deviations)) > kWildestForProxy;
  return {.proxy = !wild && (most.is_unlike_extreme() || BendsSharply(problem, life)),
          .shares = most.share_count() > 0};
}

BasketFeatures::BasketFeatures(const OptionProblem& problem, FeatureSet set) {
  const std::vector<Asset>& assets = problem.market.assets;
  basket_ = assets.size() == 1 ? Basket::kGeometric : problem.contract.basket;
  is_spread_ = problem.IsSpread();
  proportional_ = is_spread_ || (assets.size() > 1 && problem.contract.right == Right::kCall);
  floors_.assign(assets.size(), -kInfinity);
  for (size_t i = 0; i < assets.size(); ++i) {
    weights_.push_back(assets[i].weight);
    log_weights_.push_back(std::log(std::abs(assets[i].weight)));
    const std::vector<Dividend>& dividends = assets[i].dividends;
    if (dividends.empty() || dividends[0].time > problem.contract.expiry() + kTimeTolerance) {
      continue;
    }
    payers_.push_back(i);
    floors_[i] = std::log(kNegligibleShare * std::min(dividends[0].amount, assets[i].spot));
  }
  if (basket_ == Basket::kGeometric) {
    count_ = assets.size() == 1 ? 1 : 1 + payers_.size();
    return;
  }
  const MarketStep life = MarketStep::Between(problem, 0, problem.contract.expiry());
  traits_ = TraitsOf(problem, life, IsExtreme(basket_));
  const bool equally_correlated =
      std::ranges::count(problem.market.correlation, problem.market.correlation[1]) +
          assets.size() >=
      problem.market.correlation.size();
  if (!IsExtreme(basket_) || !equally_correlated) risks_ = life.transposed_factor;
  if (!IsExtreme(basket_)) {
    ScaleColumns(weights_, risks_);
    ScaleColumns(weights_, traits_);
  }
  count_ = (IsExtreme(basket_) ? kPowerCount : 1) + (risks_.empty() ? 0 : 1) +
           traits_.size() / assets.size();
  is_unlike_extreme_ = IsExtreme(basket_) && count_ > kPowerCount;
  if (set.proxy && !is_spread_) proxy_count_ = EuropeanProxy::FeatureCount(basket_);
  if (!is_unlike_extreme_ || assets.size() <= kMostShares) return;
  count_ += traits_.size() / assets.size();
  // The last share follows from the others.
  if (set.shares) share_count_ = assets.size() - 1;
}

void BasketFeatures::Leading(const Columns& log_spots, std::span<double> leading) const {
  const double sign = basket_ == Basket::kMinimum ? -1 : 1;
  std::ranges::fill(leading, -kInfinity);
  for (size_t i = 0; i < log_spots.count(); ++i) {
    std::ranges::transform(log_spots[i], leading, leading.begin(),
                           [sign, offset = log_weights_[i]](double log_spot, double most) {
                             return std::max(most, sign * (log_spot + offset));
                           });
  }
  for (double& most : leading) most *= sign;
}

// It leaves a geometric basket's log levels in the scratch sums, and an arithmetic one's prices in
// the sizes.
void BasketFeatures::Levels(const Columns& log_spots, std::span<double> levels) const {
  Scratch& scratch = ThreadScratch();
  if (IsExtreme(basket_)) {
    Leading(log_spots, levels);
    ExpEach(levels, levels);
  } else if (basket_ == Basket::kGeometric) {
    CombineColumns(log_spots, weights_, scratch.sums);
    ExpEach(scratch.sums[0], levels);
  } else {
    scratch.sizes.Resize(log_spots.count(), log_spots.rows());
    ExpEach(log_spots.all(), scratch.sizes.all());
    CombineColumns(scratch.sizes, weights_, scratch.sums);
    std::ranges::copy(scratch.sums[0], levels.begin());
  }
}

void BasketFeatures::Compute(const Columns& log_spots, Columns& features,
                             std::span<double> levels) const {
  const Columns& floored = Floored(log_spots, ThreadScratch().floored);
  features.Resize(count(), log_spots.rows());
  if (basket_ == Basket::kGeometric) {
    Geometric(floored, features, levels);
  } else if (basket_ == Basket::kArithmetic) {
    Arithmetic(floored, features, levels);
  } else {
    Extreme(floored, features, levels);
  }
  if (&floored != &log_spots) Levels(log_spots, levels);
}

const Columns& BasketFeatures::Floored(const Columns& log_spots, Columns& floored) const {
  const auto is_below = [&](size_t i) { return std::ranges::min(log_spots[i]) < floors_[i]; };
  if (log_spots.rows() == 0 || std::ranges::none_of(payers_, is_below)) return log_spots;
  floored = log_spots;
  for (const size_t i : payers_) {
    for (double& log_spot : floored[i]) log_spot = std::max(log_spot, floors_[i]);
  }
  return floored;
}

size_t BasketFeatures::level_feature() const { return IsExtreme(basket_) ? kPowerCount - 1 : 0; }

void BasketFeatures::Geometric(const Columns& log_spots, Columns& features,
                               std::span<double> levels) const {
  Levels(log_spots, levels);
  Columns& log_levels = ThreadScratch().sums;
  std::ranges::copy(proportional_ ? levels : log_levels[0], features[0].begin());
  for (size_t k = 1; k < count_; ++k) {
    std::ranges::copy(log_spots[payers_[k - 1]], features[k].begin());
  }
}

void BasketFeatures::Arithmetic(const Columns& log_spots, Columns& features,
                                std::span<double> levels) const {
  Levels(log_spots, levels);
  const Columns& spots = ThreadScratch().sizes;
  if (proportional_) {
    std::ranges::copy(levels, features[0].begin());
  } else {
    LogEach(levels, features[0]);
  }
  DescribeMakeUp(spots, levels, risks_, 1, features);
}

void BasketFeatures::Extreme(const Columns& log_spots, Columns& features,
                             std::span<double> levels) const {
  Scratch& scratch = ThreadScratch();
  const double sign = basket_ == Basket::kMaximum ? 1 : -1;
  const bool alike = count_ == kPowerCount;
  PowerSums(log_spots, log_weights_, sign, levels, scratch.sums, alike ? nullptr : &scratch.sizes);
  for (double& level : levels) level *= sign;
  for (size_t k = 0; k < kPowerCount; ++k) {
    const std::span<double> norms = features[k];
    LogEach(scratch.sums[k], norms);
    const double root = sign / (2 << k);
    for (size_t row = 0; row < norms.size(); ++row) norms[row] = levels[row] + root * norms[row];
    if (proportional_) ExpEach(norms, norms);
  }
  ExpEach(levels, levels);
  if (alike) return;
  Columns& powers = scratch.sizes;
  const size_t next = DescribeMakeUp(powers, scratch.sums[1], risks_, kPowerCount, features);
  if (next == count()) return;
  Square(powers);
  DescribeShares(powers, scratch.sums[2], features);
  if (next == count_) return;
  // Among many assets the crowd outweighs the leader in fourth powers, but not in sixteenth.
  Square(powers);
  DescribeMakeUp(powers, scratch.sums[3], {}, next, features);
}

void BasketFeatures::DescribeShares(const Columns& sizes, std::span<const double> totals,
                                    Columns& features) const {
  if (share_count_ == 0) return;
  const std::span<const double> level = features[level_feature()];
  std::vector<double> scales(totals.size());
  for (size_t row = 0; row < scales.size(); ++row) {
    scales[row] = (proportional_ ? level[row] : 1) / totals[row];
  }
  for (size_t i = 0; i < share_count_; ++i) {
    std::ranges::transform(sizes[i], scales, features[count_ + i].begin(), std::multiplies());
  }
}

size_t BasketFeatures::DescribeMakeUp(const Columns& sizes, std::span<const double> totals,
                                      std::span<const double> risks, size_t first,
                                      Columns& features) const {
  Columns& combined = ThreadScratch().combined;
  size_t next = first;
  if (!risks.empty()) {
    CombineColumns(sizes, risks, combined);
    const std::span<double> volatility = features[next++];
    SumSquares(combined, volatility);
    for (double& variance : volatility) variance = std::sqrt(variance);
  }
  CombineColumns(sizes, traits_, combined);
  std::ranges::copy(combined.all(), features[next].data());
  next += combined.count();
  if (is_spread_) return next;
  const std::span<const double> level = features[level_feature()];
  for (size_t k = first; k < next; ++k) {
    const std::span<double> values = features[k];
    for (size_t row = 0; row < values.size(); ++row) {
      values[row] *= (proportional_ ? level[row] : 1) / totals[row];
    }
  }
  return next;
}

void BasketFeatures::Elasticities(const Columns& log_spots, Columns& elasticities) const {
  const size_t count = weights_.size();
  elasticities.Resize(count, log_spots.rows());
  if (basket_ == Basket::kGeometric) {
    for (size_t i = 0; i < count; ++i) std::ranges::fill(elasticities[i], weights_[i]);
    return;
  }
  std::vector<double> leading(log_spots.rows());
  Leading(log_spots, leading);
  std::vector<double> totals(log_spots.rows());
  for (size_t i = 0; i < count; ++i) {
    const std::span<double> parts = elasticities[i];
    std::ranges::transform(log_spots[i], leading, parts.begin(),
                           [offset = log_weights_[i]](double log_spot, double leader) {
                             return log_spot + offset - leader;
                           });
    if (IsExtreme(basket_)) {
      for (double& part : parts) part = part == 0 ? 1 : 0;
    } else {
      ExpEach(parts, parts);
    }
    AddScaled(parts, 1, 0, totals);
    if (weights_[i] < 0) std::ranges::transform(parts, parts.begin(), std::negate());
  }
  for (double& total : totals) total = 1 / total;
  for (size_t i = 0; i < count; ++i) {
    std::ranges::transform(elasticities[i], totals, elasticities[i].begin(), std::multiplies());
  }
}

void BasketFeatures::Contention(const Columns& log_spots, std::span<const double> deviations,
                                Columns& contention) const {
  // Small enough that a quadrature only ranks by it, and is not turned by it.
  constexpr double kTiny = 1e-5;
  contention.Resize(weights_.size(), log_spots.rows());
  const double sign = basket_ == Basket::kMinimum ? -1 : 1;
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    const auto term = [&](size_t i) { return sign * (log_spots[i][row] + log_weights_[i]); };
    const size_t leader = std::ranges::max(std::views::iota(size_t{0}, weights_.size()), {}, term);
    for (size_t i = 0; i < weights_.size(); ++i) {
      const double behind = (term(leader) - term(i)) / (deviations[i] + kTiny);
      contention[i][row] = i == leader ? 1 : kTiny / (1 + behind * behind);
    }
  }
}

}  // namespace kerneltd
