#include "core/options/engines/sampled/option_process.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/linalg/column_math.h"
#include "core/options/engines/sampled/spot_spread.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

// Each date costs a factorisation of the covariance, which integrates over every point of the
// volatility curves. These keep that to a fraction of a second, and allow daily dates for 4 years
// on 50 assets.
constexpr size_t kMostDatesTimesAssets = 50'000;
constexpr size_t kMostBasketCurvePoints = 5'000;

}  // namespace

absl::Status CheckSampledSize(const OptionProblem& problem) {
  const std::vector<Asset>& assets = problem.market.assets;
  const size_t dates = BasketEventsOf(problem).size() - 1;
  if (dates * assets.size() > kMostDatesTimesAssets) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the exercise times and dividends fall on ", dates, " different dates, but the limit for ",
        assets.size(), " assets is ", kMostDatesTimesAssets / assets.size()));
  }
  size_t points = 0;
  for (const Asset& asset : assets) points += asset.variance.points().size();
  if (assets.size() > 1 && points > kMostBasketCurvePoints) {
    return absl::InvalidArgumentError(
        absl::StrCat("volatility_curve has ", points,
                     " points over all assets, but a basket's limit is ", kMostBasketCurvePoints));
  }
  return absl::OkStatus();
}

Process::Shape ShapeOf(const OptionProblem& problem, FeatureSet set) {
  const BasketFeatures basket(problem, set);
  const size_t assets = problem.market.assets.size();
  return {.state_size = assets,
          .noise_size = assets,
          .feature_count = TimedFeatures::Count(basket),
          .horizon = static_cast<int>(BasketEventsOf(problem).size()) - 1};
}

double SecondsPerSample(const OptionProblem& problem, FeatureSet set) {
  const BasketFeatures basket(problem, set);
  const auto assets = static_cast<double>(problem.market.assets.size());
  const auto features = static_cast<double>(TimedFeatures::Count(basket) - basket.share_count());
  // A proxy goes over the assets and their pairs once more.
  const double passes = ChooseFeatures(problem).proxy ? 2 : 1;
  return 1e-9 * (20 + 4 * features + passes * (2 * assets + 0.02 * assets * assets));
}

OptionProcess::OptionProcess(const OptionProblem& problem, FeatureSet set)
    : problem_(problem),
      events_(BasketEventsOf(problem)),
      basket_(problem, set),
      features_(events_.size(), TimedFeatures(problem, basket_)),
      shape_(ShapeOf(problem, set)),
      hedges_(events_.size()) {
  for (int step = 0; step < *shape_.horizon; ++step) {
    steps_.push_back(LawFrom(step, events_[step].time));
  }
  for (int step = *shape_.horizon - 1; step >= 0; --step) {
    features_[step] = features_[step + 1].Earlier(events_[step].time);
  }
  if (shape_.state_size > 1 || problem.contract.right == Right::kPut) return;
  // A call far in the money is worth the asset, delivered at the best exercise time.
  for (int step = *shape_.horizon - 1; step >= 0; --step) {
    const BasketEvent& next = events_[step + 1];
    const double forgone = problem.market.assets[0].Payout(events_[step].time, next.time);
    hedges_[step] = std::exp(-forgone) * std::max(hedges_[step + 1], next.exercisable ? 1.0 : 0.0);
  }
}

size_t OptionProcess::spread_size() const { return SpotSpread::UniformCount(shape_.state_size); }

void OptionProcess::SpreadStates(int step, const Columns& uniforms, Columns& states) const {
  SpotSpread(problem_, events_[step].time).Sample(uniforms, states);
}

absl::Status OptionProcess::Observe(int step, const Columns& states,
                                    Observation& observation) const {
  const size_t rows = states.rows();
  observation.levels.assign(rows, 0);
  observation.known_rewards.Resize(1, rows);
  observation.stop_values.resize(rows);
  const std::span<double> known = observation.known_rewards[0];
  // These hold the levels at first.
  const std::span<double> values = observation.stop_values;
  const Contract& contract = problem_.contract;
  if (step == *shape_.horizon) {
    // No kernels are summed here.
    observation.features.Resize(shape_.feature_count, rows);
    basket_.Levels(states, values);
    std::ranges::fill(known, -kInfinity);
    for (double& value : values) value = contract.Payoff(value);
    return absl::OkStatus();
  }
  features_[step].Compute(states, observation.features, values);
  const double hedge = hedges_[step];
  const double sign = contract.sign();
  const double strike = contract.strike;
  const double least_payoff = events_[step].exercisable ? 0 : kInfinity;
  for (size_t row = 0; row < rows; ++row) {
    known[row] = hedge * values[row];
    const double payoff = sign * (values[row] - strike);
    values[row] = payoff > least_payoff ? payoff : -kInfinity;
  }
  return absl::OkStatus();
}

absl::Status OptionProcess::Advance(int step, const Columns& states, int /*action*/,
                                    const Columns& normals, Transition& transition) const {
  AdvanceBy(steps_[step], step, states, normals, transition);
  return absl::OkStatus();
}

void OptionProcess::AdvanceBy(const MarketStep& law, int step, const Columns& states,
                              const Columns& normals, Transition& transition) const {
  law.Move(states, normals, transition.next_states);
  transition.drawn_rewards.assign(states.rows(), 0);
  if (hedges_[step] > 0) {
    const double growth = std::exp(law.drifts[0] + law.deviations[0] * law.deviations[0] / 2);
    const double units = hedges_[step] / growth;
    ExpEach(transition.next_states[0], transition.drawn_rewards);
    for (double& reward : transition.drawn_rewards) reward *= -units;
  }
  events_[step + 1].Pay(transition.next_states);
}

void OptionProcess::SteepestNoise(int step, const Columns& states, Columns& directions) const {
  SteepestNoiseOf(steps_[step], states, directions);
}

void OptionProcess::SteepestNoiseOf(const MarketStep& law, const Columns& states,
                                    Columns& directions) const {
  if (shape_.noise_size == 1) return directions.Resize(0, states.rows());
  thread_local Columns elasticities;
  if (IsExtreme(problem_.contract.basket)) {
    basket_.Contention(states, law.deviations, elasticities);
  } else {
    basket_.Elasticities(states, elasticities);
  }
  law.PullBack(elasticities, directions);
}

Columns OptionProcess::TodaysStates(size_t rows) const {
  const std::vector<Asset>& assets = problem_.market.assets;
  Columns states(assets.size(), rows);
  for (size_t i = 0; i < assets.size(); ++i) std::ranges::fill(states[i], std::log(assets[i].spot));
  return states;
}

void OptionProcess::PayoffSlopes(const Columns& states, Columns& slopes) const {
  std::vector<double> levels(states.rows());
  basket_.Levels(states, levels);
  const Contract& contract = problem_.contract;
  const auto in_level = [&](double level) {
    return contract.Payoff(level) > 0 ? contract.sign() : 0;
  };
  if (problem_.IsSpread()) {
    std::ranges::transform(levels, levels.begin(), in_level);
    slopes.Resize(states.count(), states.rows());
    ExpEach(states.all(), slopes.all());
    for (size_t i = 0; i < slopes.count(); ++i) {
      for (double& slope : slopes[i]) slope *= problem_.market.assets[i].weight;
    }
  } else {
    for (double& level : levels) level *= in_level(level);
    basket_.Elasticities(states, slopes);
  }
  for (size_t i = 0; i < slopes.count(); ++i) {
    std::ranges::transform(slopes[i], levels, slopes[i].begin(), std::multiplies());
  }
}

}  // namespace kerneltd
