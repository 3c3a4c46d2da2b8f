#include "tests/benchmarks/online/tile_sarsa.h"

#include <algorithm>

namespace kerneltd {
namespace {

constexpr int kLongestEpisode = 1000;
constexpr float kLeastTrace = 0.01F;

}  // namespace

TileSarsa::TileSarsa(const Settings& settings, uint64_t seed)
    : settings_(settings),
      random_(seed),
      weights_(kTilings * kActions * (settings.tiles_per_side + 1) * (settings.tiles_per_side + 1)),
      traces_(weights_.size()) {}

TileSarsa::Choice TileSarsa::Choose(const Car& car) const {
  const int side = settings_.tiles_per_side;
  const int across = static_cast<int>((car.position + 1.2) / 1.7 * side * kTilings);
  const int up = static_cast<int>((car.velocity + 0.07) / 0.14 * side * kTilings);
  Choice choice;
  std::array<float, kActions> values = {};
  for (int tiling = 0; tiling < kTilings; ++tiling) {
    // Offsets of 1 and 3 keep the tilings off the diagonal.
    const int column = (across + tiling) / kTilings;
    const int row = (up + 3 * tiling % kTilings) / kTilings;
    const int first = ((tiling * (side + 1) + column) * (side + 1) + row) * kActions;
    for (int action = 0; action < kActions; ++action) values[action] += weights_[first + action];
    choice.weights[tiling] = first;
  }
  choice.action = static_cast<int>(std::ranges::max_element(values) - values.begin());
  choice.value = values[choice.action];
  for (int& weight : choice.weights) weight += choice.action;
  return choice;
}

void TileSarsa::LearnEpisode() {
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  };
  Car car = settings_.from_valley ? Car{between(-0.6, -0.4), 0}
                                  : Car{between(-1.2, 0.5), between(-0.07, 0.07)};
  const float step = settings_.step / kTilings / (1 + episodes_++ / settings_.patience);
  Choice choice = Choose(car);
  for (int moves = 0; moves < kLongestEpisode && !car.arrived(); ++moves) {
    float difference = -1;
    for (const int weight : choice.weights) {
      difference -= weights_[weight];
      if (traces_[weight] == 0) traced_.push_back(weight);
      traces_[weight] = 1;
    }
    car.Drive(choice.action);
    if (!car.arrived()) {
      choice = Choose(car);
      difference += choice.value;
    }
    size_t kept = 0;
    for (const int weight : traced_) {
      weights_[weight] += step * difference * traces_[weight];
      const float trace = traces_[weight] * settings_.trace_decay;
      traces_[weight] = trace < kLeastTrace ? 0 : trace;
      traced_[kept] = weight;
      kept += trace < kLeastTrace ? 0 : 1;
    }
    traced_.resize(kept);
  }
  for (const int weight : traced_) traces_[weight] = 0;
  traced_.clear();
}

CarPolicy TileSarsa::Policy() const {
  return [this](std::span<const Car> cars, std::span<int> actions) {
    std::ranges::transform(cars, actions.begin(), [&](Car car) { return Choose(car).action; });
  };
}

}  // namespace kerneltd
