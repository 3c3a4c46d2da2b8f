#include "core/markov/problem/noise_law.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

// Rarer outcomes could not be told apart in a cumulative probability.
constexpr double kNegligibleProbability = 1e-13;

// Weights relative to the mode's, by the ratio of neighbouring probabilities.
std::vector<std::pair<double, double>> PoissonOutcomes(double mean) {
  const int mode = static_cast<int>(mean);
  std::vector<std::pair<double, double>> outcomes;
  double weight = 1;
  for (int count = mode; weight > kNegligibleProbability; weight *= mean / ++count) {
    outcomes.emplace_back(count, weight);
  }
  weight = 1;
  for (int count = mode; count > 0 && weight > kNegligibleProbability; --count) {
    weight *= count / mean;
    outcomes.emplace_back(count - 1, weight);
  }
  return outcomes;
}

std::vector<std::pair<double, double>> DiscreteOutcomes(const DiscreteNoise& law) {
  std::vector<std::pair<double, double>> outcomes;
  for (size_t i = 0; i < law.values.size(); ++i) {
    outcomes.emplace_back(law.values[i], law.probabilities.empty() ? 1 : law.probabilities[i]);
  }
  return outcomes;
}

}  // namespace

NoiseLaw::NoiseLaw(const Distribution& distribution) : distribution_(distribution) {
  if (const auto* law = std::get_if<DiscreteNoise>(&distribution)) Tabulate(DiscreteOutcomes(*law));
  if (const auto* law = std::get_if<PoissonNoise>(&distribution)) {
    Tabulate(PoissonOutcomes(law->mean));
  }
}

void NoiseLaw::Tabulate(std::vector<std::pair<double, double>> weighted_outcomes) {
  std::ranges::sort(weighted_outcomes);
  double total = 0;
  for (const auto& [outcome, weight] : weighted_outcomes) total += weight;
  double kept = 0;
  for (const auto& [outcome, weight] : weighted_outcomes) {
    if (weight < kNegligibleProbability * total) continue;
    if (!outcomes_.empty()) thresholds_.push_back(kept);
    outcomes_.push_back(outcome);
    probabilities_.push_back(weight);
    kept += weight;
  }
  for (double& probability : probabilities_) probability /= kept;
  for (double& threshold : thresholds_) threshold /= kept;
  NormalQuantileEach(thresholds_, thresholds_);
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
    std::ranges::transform(normals, draws.begin(), [this](double z) {
      return outcomes_[std::ranges::upper_bound(thresholds_, z) - thresholds_.begin()];
    });
  }
}

}  // namespace kerneltd
