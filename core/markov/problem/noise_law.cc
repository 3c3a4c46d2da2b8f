#include "core/markov/problem/noise_law.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

// Rarer outcomes could not be told apart in a cumulative probability.
constexpr double kLeastUsualChance = 1e-13;
// Beyond the last score to which a tail is followed.
constexpr double kLeastChance = 1e-295;

// Weights relative to the mode's, by the ratio of neighbouring probabilities.
std::vector<std::pair<double, double>> PoissonOutcomes(double mean) {
  const int mode = static_cast<int>(mean);
  std::vector<std::pair<double, double>> outcomes;
  double weight = 1;
  for (int count = mode; count > 0 && weight > kLeastChance; --count) {
    weight *= count / mean;
    outcomes.emplace_back(count - 1, weight);
  }
  std::ranges::reverse(outcomes);
  weight = 1;
  for (int count = mode; weight > kLeastChance; weight *= mean / ++count) {
    outcomes.emplace_back(count, weight);
  }
  return outcomes;
}

std::vector<std::pair<double, double>> DiscreteOutcomes(const DiscreteNoise& law) {
  std::vector<std::pair<double, double>> outcomes;
  for (size_t i = 0; i < law.values.size(); ++i) {
    outcomes.emplace_back(law.values[i], law.probabilities.empty() ? 1 : law.probabilities[i]);
  }
  std::ranges::sort(outcomes);
  return outcomes;
}

}  // namespace

NoiseLaw::NoiseLaw(const Distribution& distribution) : distribution_(distribution) {
  std::vector<std::pair<double, double>> outcomes;
  if (const auto* law = std::get_if<DiscreteNoise>(&distribution))
    outcomes = DiscreteOutcomes(*law);
  if (const auto* law = std::get_if<PoissonNoise>(&distribution))
    outcomes = PoissonOutcomes(law->mean);
  if (outcomes.empty()) return;
  usual_ = Table::Of(outcomes, kLeastUsualChance);
  all_ = Table::Of(outcomes, kLeastChance);
}

NoiseLaw::Table NoiseLaw::Table::Of(std::span<const std::pair<double, double>> weighted_outcomes,
                                    double least) {
  double total = 0;
  for (const auto& [outcome, weight] : weighted_outcomes) total += weight;
  Table table;
  double kept = 0;
  for (const auto& [outcome, weight] : weighted_outcomes) {
    if (weight < least * total) continue;
    if (!table.outcomes.empty()) table.thresholds.push_back(kept);
    table.outcomes.push_back(outcome);
    table.probabilities.push_back(weight);
    kept += weight;
  }
  for (double& probability : table.probabilities) probability /= kept;
  for (double& threshold : table.thresholds) threshold /= kept;
  // The upper tail is summed from its own end, where it keeps its digits.
  size_t upper = table.thresholds.size();
  for (double above = 0; upper > 0 && table.thresholds[upper - 1] > 0.5; --upper) {
    table.thresholds[upper - 1] = above += table.probabilities[upper];
  }
  NormalQuantileEach(table.thresholds, table.thresholds);
  for (double& threshold : std::span(table.thresholds).subspan(upper)) threshold = -threshold;
  return table;
}

double NoiseLaw::Table::At(double score) const {
  return outcomes[std::ranges::upper_bound(thresholds, score) - thresholds.begin()];
}

double NoiseLaw::OutcomeAt(double score) const {
  return (std::abs(score) > kUsualScore ? all_ : usual_).At(score);
}

DiscreteNoise NoiseLaw::Between(Interval scores) const {
  const auto index = [&](auto place) { return place - all_.outcomes.begin(); };
  const auto first = index(std::ranges::lower_bound(all_.outcomes, OutcomeAt(scores.low)));
  const auto last = index(std::ranges::upper_bound(all_.outcomes, OutcomeAt(scores.high)));
  DiscreteNoise listed{{all_.outcomes.begin() + first, all_.outcomes.begin() + last},
                       {all_.probabilities.begin() + first, all_.probabilities.begin() + last}};
  const double total = std::reduce(listed.probabilities.begin(), listed.probabilities.end());
  for (double& probability : listed.probabilities) probability /= total;
  return listed;
}

void NoiseLaw::ToChances(std::span<double> values) const {
  if (const auto* normal = std::get_if<NormalNoise>(&distribution_)) {
    for (double& value : values) value = (value - normal->mean) / normal->standard_deviation;
    return NormalCdfEach(values, values);
  }
  const auto [min, max] = std::get<UniformNoise>(distribution_);
  for (double& value : values) value = (value - min) / (max - min);
}

void NoiseLaw::FromNormals(std::span<const double> normals, std::span<double> draws) const {
  if (const auto* normal = std::get_if<NormalNoise>(&distribution_)) {
    const NormalNoise law = *normal;
    std::ranges::transform(normals, draws.begin(),
                           [law](double z) { return law.mean + law.standard_deviation * z; });
  } else if (const auto* uniform = std::get_if<UniformNoise>(&distribution_)) {
    const auto [min, max] = *uniform;
    const double lowest = std::nextafter(min, max);
    const double highest = std::nextafter(max, min);
    NormalCdfEach(normals, draws);
    for (double& draw : draws) draw = std::clamp((1 - draw) * min + draw * max, lowest, highest);
  } else {
    std::ranges::transform(normals, draws.begin(), [this](double z) { return OutcomeAt(z); });
  }
}

}  // namespace kerneltd
