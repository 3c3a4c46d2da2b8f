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

}  // namespace kerneltd
