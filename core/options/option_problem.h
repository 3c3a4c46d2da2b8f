#ifndef CORE_OPTIONS_OPTION_PROBLEM_H_
#define CORE_OPTIONS_OPTION_PROBLEM_H_

#include <optional>
#include <span>
#include <vector>

#include "core/options/contract.h"
#include "core/options/market.h"

namespace kerneltd {

// Its values mean what their namesakes in option.proto do, with dates resolved to years since the
// valuation date. The core takes them as valid.
struct OptionProblem {
  // What is struck, at one spot for each asset.
  double Level(std::span<const double> spots) const;
  // Its derivatives in the spots. Assets that tie for a maximum or a minimum share it equally.
  void LevelSlopes(std::span<const double> spots, std::span<double> slopes) const;
  std::vector<double> TodaysSpots() const;
  // Whether it is an arithmetic basket with a negative weight, or a strike that is not positive.
  bool IsSpread() const;
  // The amount of money that errors are measured against: the strike, or a spread's largest leg.
  double Notional() const;

  Contract contract;
  Market market;
  // Absent, it is the engine's default.
  std::optional<double> spot_range;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_PROBLEM_H_
