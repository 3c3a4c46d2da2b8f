#include "core/options/option_problem.h"

#include <algorithm>
#include <cmath>

#include "core/support/interval.h"

namespace kerneltd {

double OptionProblem::Level(std::span<const double> spots) const {
  if (spots.size() == 1) return spots[0];
  double level = contract.basket == Basket::kMinimum ? kInfinity : 0;
  for (size_t i = 0; i < spots.size(); ++i) {
    const double weight = market.assets[i].weight;
    switch (contract.basket) {
      case Basket::kArithmetic:
        level += weight * spots[i];
        break;
      case Basket::kGeometric:
        level += weight * std::log(spots[i]);
        break;
      case Basket::kMaximum:
        level = std::max(level, weight * spots[i]);
        break;
      case Basket::kMinimum:
        level = std::min(level, weight * spots[i]);
        break;
    }
  }
  return contract.basket == Basket::kGeometric ? std::exp(level) : level;
}

void OptionProblem::LevelSlopes(std::span<const double> spots, std::span<double> slopes) const {
  const double level = Level(spots);
  const auto leads = [&](size_t i) { return market.assets[i].weight * spots[i] == level; };
  double leaders = 0;
  for (size_t i = 0; i < spots.size(); ++i) leaders += leads(i) ? 1 : 0;
  for (size_t i = 0; i < spots.size(); ++i) {
    slopes[i] = market.assets[i].weight;
    if (spots.size() == 1 || contract.basket == Basket::kArithmetic) continue;
    if (contract.basket == Basket::kGeometric) {
      slopes[i] *= level / spots[i];
    } else {
      slopes[i] *= leads(i) ? 1 / leaders : 0;
    }
  }
}

std::vector<double> OptionProblem::TodaysSpots() const {
  std::vector<double> spots(market.assets.size());
  std::ranges::transform(market.assets, spots.begin(), &Asset::spot);
  return spots;
}

bool OptionProblem::IsSpread() const {
  return contract.strike <= 0 ||
         std::ranges::any_of(market.assets, [](const Asset& asset) { return asset.weight < 0; });
}

double OptionProblem::Notional() const {
  if (!IsSpread()) return contract.strike;
  double largest = std::abs(contract.strike);
  for (const Asset& asset : market.assets) {
    largest = std::max(largest, std::abs(asset.weight) * asset.spot);
  }
  return largest;
}

}  // namespace kerneltd
