#ifndef CORE_OPTIONS_RISK_SCENARIOS_H_
#define CORE_OPTIONS_RISK_SCENARIOS_H_

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// A change in the market of an option on one asset.
struct Scenario {
  // A share of the spot, above -1.
  double spot_shift = 0;
  // Added to every term volatility, and to every zero rate.
  double volatility_shift = 0;
  double rate_shift = 0;
  // Which of the times given to ScenarioSet::Price it is priced at. Its years depend on the market.
  size_t time_index = 0;
};

// Asset::ShiftVolatility, but INVALID_ARGUMENT if that would take a volatility below zero or up to
// kMaxVolatility, or make the total variance fall.
absl::Status ShiftVolatilityChecked(Asset& asset, double shift);

// Scenarios, arranged so that those which differ only in spot or time share one solve. Immutable.
class ScenarioSet {
 public:
  explicit ScenarioSet(std::span<const Scenario> scenarios);

  size_t size() const { return size_; }
  // For each option.
  size_t solves() const { return groups_.size(); }

  // Writes the option's price in each scenario, as of that scenario's time: zero after the expiry.
  // Returns the largest error to expect. `times` are not negative. `tolerance` and the errors are
  // those of SolveOneAsset and ShiftVolatilityChecked.
  absl::StatusOr<double> Price(const OptionProblem& problem, std::span<const double> times,
                               std::optional<double> tolerance, std::span<double> prices) const;

 private:
  // The scenarios that one call of a pricer answers.
  struct Ladder {
    std::vector<double> spot_factors;
    // The place of each in the whole set.
    std::vector<size_t> places;
  };
  // By the index of their time.
  using Ladders = std::map<size_t, Ladder>;

  static absl::StatusOr<double> PriceLadders(const Ladders& ladders, const OptionProblem& problem,
                                             std::span<const double> times,
                                             std::optional<double> tolerance,
                                             std::span<double> prices);

  size_t size_;
  // By the shifts of the volatility and of the rate.
  std::map<std::pair<double, double>, Ladders> groups_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_SCENARIOS_H_
